#include "scalars.hpp"

#include <cmath>

#include "plugins/support/decimal.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/temporal.hpp"
#include "wire.hpp"

namespace graft::registry {

double to_double(const Value& value) {
  if (value.kind == GRAFT_FLOAT) return value.as.real;
  const auto number = as_float(value);
  if (!number) refuse_kind(value, "a float");
  return *number;
}

float to_float(const Value& value) {
  const double number = to_double(value);
  const auto narrowed = static_cast<float>(number);
  if (std::isinf(narrowed) && std::isfinite(number)) refuse("a number is out of a 32-bit float's range");
  return narrowed;
}

std::string_view to_text(const Value& value, Arena arena) {
  if (value.kind == GRAFT_STRING || value.kind == GRAFT_DECIMAL) return view(value);
  if (value.kind == GRAFT_BYTES) return checked_utf8(view(value));
  if (!is_temporal(value)) refuse_kind(value, "a string");
  return arena.copy(temporal_text(value));
}

std::string to_decimal(const Value& value) {
  if (value.kind == GRAFT_DECIMAL) return std::string(view(value));
  if (!is_number(value) || !std::isfinite(to_double(value))) refuse_kind(value, "a decimal");
  return plain_decimal(to_json(value));
}

Value TimeUnit::value_of(int64_t count, Arena arena) const {
  if (kind == GRAFT_DATE) return make_integral(GRAFT_DATE, count);
  const int64_t nanos_each = nanos_per_second / per_second;
  if (kind == GRAFT_LOCAL_TIME) {
    if (count < 0 || count >= seconds_per_day * per_second) refuse("a time is not within a day");
    return make_integral(GRAFT_LOCAL_TIME, count * nanos_each);
  }
  const auto nanos = static_cast<int32_t>(floor_remainder(count, per_second) * nanos_each);
  return make_moment(kind, arena.make(graft_moment{floor_divide(count, per_second), nanos}));
}

int64_t TimeUnit::count_of(const Value& value) const {
  if (value.kind == GRAFT_INT) return value.as.integer;
  if (!matches(value)) refuse_kind(value, kind_name(Value{kind}));
  if (kind == GRAFT_DATE) return value.as.integer;
  const int64_t seconds = kind == GRAFT_LOCAL_TIME ? 0 : value.as.moment->seconds;
  const int64_t nanos = kind == GRAFT_LOCAL_TIME ? value.as.integer : value.as.moment->nanos;
  const int64_t nanos_each = nanos_per_second / per_second;
  if (nanos % nanos_each != 0) refuse("a time is more precise than its type");
  const __int128 count = static_cast<__int128>(seconds) * per_second + nanos / nanos_each;
  if (count < INT64_MIN || count > INT64_MAX) refuse("a time is out of its type's range");
  return static_cast<int64_t>(count);
}

}  // namespace graft::registry
