// Java's conversions between the types of Kafka Connect. What cannot be converted is thrown as bad_record.
#pragma once

#include <array>
#include <optional>

#include "graft/arena.hpp"
#include "plugins/support/schemas.hpp"

namespace graft::transforms {

constexpr Schema logical_schema(uint32_t type, std::string_view name) {
  return {.type = type, .version = 1, .name = {name.data(), name.size()}};
}
inline constexpr Schema date_schema = logical_schema(GRAFT_SCHEMA_INT32, date_schema_name);
inline constexpr Schema time_schema = logical_schema(GRAFT_SCHEMA_INT32, time_schema_name);
inline constexpr Schema timestamp_schema = logical_schema(GRAFT_SCHEMA_INT64, timestamp_schema_name);

// `type` is from GRAFT_SCHEMA_BOOLEAN to GRAFT_SCHEMA_STRING. Null stays null, and the result has no schema.
Value cast(const Value& value, uint32_t type, Arena arena);
// Gives nothing for a value that the type cannot hold, where Java would wrap or clamp it.
std::optional<Value> cast_if_it_fits(const Value& value, uint32_t type, Arena arena);

// From GRAFT_SCHEMA_BOOLEAN on.
inline constexpr std::array cast_type_names{"boolean", "int8",    "int16",   "int32",
                                            "int64",   "float32", "float64", "string"};

// Of a date, a local time or a date-time, as java.util.Date holds them.
std::optional<int64_t> epoch_millis(const Value& value);

}  // namespace graft::transforms
