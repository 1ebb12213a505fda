// Java's conversions between the types of Kafka Connect. What cannot be converted is thrown as bad_record.
#pragma once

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

struct Casted {
  Value value;                 // without a schema
  bool has_overflown = false;  // a number did not fit, and was wrapped or clamped
};

// `type` is from GRAFT_SCHEMA_BOOLEAN to GRAFT_SCHEMA_STRING. Null stays null.
Casted cast(const Value& value, uint32_t type, Arena arena);

// Of a date, a local time or a date-time, as java.util.Date holds them.
std::optional<int64_t> epoch_millis(const Value& value);

}  // namespace graft::transforms
