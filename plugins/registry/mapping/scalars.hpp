// Between the numbers on the wire and values. What does not fit throws Misfit.
#pragma once

#include <string>

#include "graft/arena.hpp"
#include "misfit.hpp"
#include "plugins/support/floats.hpp"

namespace graft::registry {

// A decimal if no integer holds it.
inline Value from_unsigned(uint64_t number, Arena arena) {
  return number <= INT64_MAX ? make_int(static_cast<int64_t>(number))
                             : make_decimal(arena.copy(std::to_string(number)));
}

double to_double(const Value& value);
float to_float(const Value& value);

inline int64_t to_integer(const Value& value, int64_t lowest = INT64_MIN, int64_t highest = INT64_MAX) {
  if (value.kind != GRAFT_INT) refuse_kind(value, "an integer");
  if (value.as.integer < lowest || value.as.integer > highest) refuse("an integer is out of its type's range");
  return value.as.integer;
}

inline bool to_bool(const Value& value) {
  if (value.kind != GRAFT_BOOL) refuse_kind(value, "a boolean");
  return value.as.integer != 0;
}

inline std::string_view to_bytes(const Value& value) {
  if (value.kind != GRAFT_BYTES && value.kind != GRAFT_STRING) refuse_kind(value, "bytes");
  return view(value);
}

constexpr bool is_temporal(const Value& value) { return value.kind >= GRAFT_DATE && value.kind <= GRAFT_DURATION; }
constexpr bool is_number(const Value& value) {
  return value.kind == GRAFT_INT || value.kind == GRAFT_FLOAT || value.kind == GRAFT_DECIMAL;
}

// Of a string, of a decimal, of a temporal in ISO 8601, or of bytes that are UTF-8.
std::string_view to_text(const Value& value, Arena arena);

// The plain digits of any finite number.
std::string to_decimal(const Value& value);

// A date, a local time or a local date-time, counted in days or in fractions of a second.
struct TimeUnit {
  uint32_t kind = GRAFT_NULL;
  int64_t per_second = 1000;

  bool matches(const Value& value) const {
    return value.kind == kind || (kind == GRAFT_LOCAL_DATE_TIME && value.kind == GRAFT_DATE_TIME);
  }

  Value value_of(int64_t count, Arena arena) const;

  // An integer is taken to be the count already.
  int64_t count_of(const Value& value) const;
};

}  // namespace graft::registry
