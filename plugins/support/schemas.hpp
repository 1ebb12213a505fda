// Kafka Connect's schemas that have no parts, and the names of its logical types.
#pragma once

#include "graft/value.hpp"

namespace graft {

template <uint32_t Type>
inline constexpr Schema required_schema{.type = Type};

template <uint32_t Type>
inline constexpr Schema optional_schema{.type = Type, .optional = 1};

inline constexpr std::string_view decimal_schema_name = "org.apache.kafka.connect.data.Decimal";
inline constexpr std::string_view date_schema_name = "org.apache.kafka.connect.data.Date";
inline constexpr std::string_view time_schema_name = "org.apache.kafka.connect.data.Time";
inline constexpr std::string_view timestamp_schema_name = "org.apache.kafka.connect.data.Timestamp";

constexpr std::span<const graft_field> fields(const Schema& schema) { return {schema.fields, schema.field_count}; }

}  // namespace graft
