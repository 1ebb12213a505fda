#include "casting.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <charconv>
#include <cmath>

#include "date_pattern.hpp"
#include "graft/error.hpp"
#include "plugins/support/base64.hpp"
#include "plugins/support/floats.hpp"
#include "plugins/support/temporal.hpp"

namespace graft::transforms {
namespace {

[[noreturn]] void refuse(const Value& value, std::string_view target) {
  throw bad_record(fmt::format("{} cannot be cast to {}", kind_name(value), target));
}

bool is_float32(const Value& value) { return value.schema != nullptr && value.schema->type == GRAFT_SCHEMA_FLOAT32; }

double real_of(const Value& value) { return is_float32(value) ? static_cast<float>(value.as.real) : value.as.real; }

// Booleans, integers, and the integers that Kafka Connect's dates and times are.
std::optional<int64_t> integer_of(const Value& value) {
  if (value.kind == GRAFT_BOOL || value.kind == GRAFT_INT || value.kind == GRAFT_DATE) return value.as.integer;
  return epoch_millis(value);
}

int64_t wrapped(int64_t number, unsigned bits) { return (number << (64 - bits)) >> (64 - bits); }

Casted narrowed(int64_t number, unsigned bits, bool has_overflown) {
  return {make_int(wrapped(number, bits)), has_overflown || wrapped(number, bits) != number};
}

// Java clamps a float to a long or an int, and then wraps that to a short or a byte.
Casted float_to_integer(double real, unsigned bits) {
  if (std::isnan(real)) return {make_int(0), true};
  const int64_t largest = bits == 64 ? INT64_MAX : INT32_MAX;
  const double limit = bits == 64 ? 0x1p63 : 0x1p31;
  if (real >= limit) return narrowed(largest, bits, true);
  if (std::trunc(real) < -limit) return narrowed(-largest - 1, bits, true);
  return narrowed(static_cast<int64_t>(real), bits, false);
}

Casted decimal_to_integer(std::string_view decimal, unsigned bits) {
  const std::string_view whole = decimal.substr(0, decimal.find('.'));
  const bool is_negative = whole.starts_with('-');
  uint64_t low_bits = 0;
  for (const char digit : whole.substr(is_negative ? 1 : 0)) low_bits = low_bits * 10 + (digit - '0');
  int64_t exact = 0;
  const bool fits = std::from_chars(whole.begin(), whole.end(), exact).ec == std::errc();
  return narrowed(static_cast<int64_t>(is_negative ? -low_bits : low_bits), bits, !fits);
}

Value parse_integer(std::string_view digits, unsigned bits) {
  if (digits.starts_with('+') && !digits.starts_with("+-")) digits.remove_prefix(1);
  int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end() || wrapped(number, bits) != number) {
    throw bad_record(fmt::format("the string is no whole number that fits int{}", bits));
  }
  return make_int(number);
}

Casted to_integer(const Value& value, unsigned bits) {
  if (const auto number = integer_of(value)) return narrowed(*number, bits, false);
  if (value.kind == GRAFT_FLOAT) return float_to_integer(real_of(value), bits);
  if (value.kind == GRAFT_DECIMAL) return decimal_to_integer(view(value), bits);
  if (value.kind == GRAFT_STRING) return {parse_integer(view(value), bits)};
  refuse(value, "a number or a boolean");
}

// Java's grammar is C's, with blanks around, perhaps a suffix, and its own two names.
template <class Float>
Float parse_float(std::string_view typed) {
  const auto is_blank = [](unsigned char letter) { return letter <= ' '; };
  while (!typed.empty() && is_blank(typed.front())) typed.remove_prefix(1);
  while (!typed.empty() && is_blank(typed.back())) typed.remove_suffix(1);
  const std::string_view bare = typed.substr(typed.starts_with('-') || typed.starts_with('+') ? 1 : 0);
  const bool is_hex = bare.starts_with("0x") || bare.starts_with("0X");
  const bool is_number = bare.find_first_of(".0123456789") == 0 && (!is_hex || bare.find_first_of("pP") != bare.npos);
  if (is_number && std::string_view("fFdD").contains(typed.back())) typed.remove_suffix(1);
  const std::string terminated(typed);
  char* end = nullptr;
  const auto number = static_cast<Float>(std::is_same_v<Float, float> ? std::strtof(terminated.c_str(), &end)
                                                                      : std::strtod(terminated.c_str(), &end));
  if (!(is_number || bare == "NaN" || bare == "Infinity") || end != terminated.c_str() + terminated.size()) {
    throw bad_record("the string is no number");
  }
  return number;
}

template <class Float>
Float to_float(const Value& value) {
  if (const auto number = integer_of(value)) return static_cast<Float>(*number);
  if (value.kind == GRAFT_FLOAT) return static_cast<Float>(real_of(value));
  if (value.kind == GRAFT_DECIMAL || value.kind == GRAFT_STRING) return parse_float<Float>(view(value));
  refuse(value, "a number");
}

std::string java_float_text(double number) {
  if (!std::isfinite(number)) return std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
  const bool is_plain = number == 0 || (std::abs(number) >= 1e-3 && std::abs(number) < 1e7);
  std::array<char, 32> buffer{};
  const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  const std::string_view written(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number, format).ptr);
  std::string result(written.substr(0, written.find('e')));
  const size_t digits = result.size();
  if (!result.contains('.')) result += ".0";
  return is_plain ? result : fmt::format("{}E{}", result, std::stoi(std::string(written.substr(digits + 1))));
}

// Kafka Connect takes all before 2 January 1970 for a time of day, and so loses the date. Here the kind decides that.
std::string date_text(const Value& value, int64_t millis) {
  static const DatePattern time("HH:mm:ss.SSS'Z'");
  static const DatePattern date("yyyy-MM-dd");
  static const DatePattern both("yyyy-MM-dd'T'HH:mm:ss.SSS'Z'");
  return (value.kind == GRAFT_LOCAL_TIME ? time : millis % millis_per_day == 0 ? date : both).format(millis);
}

std::string to_text(const Value& value) {
  switch (value.kind) {
    case GRAFT_BOOL:
      return value.as.integer != 0 ? "true" : "false";
    case GRAFT_INT:
      return std::to_string(value.as.integer);
    case GRAFT_FLOAT:
      return java_float_text(is_float32(value) ? widen(static_cast<float>(value.as.real)) : value.as.real);
    case GRAFT_BYTES: {
      std::string encoded;
      append_base64(encoded, view(value));
      return encoded;
    }
    case GRAFT_DATE:
    case GRAFT_LOCAL_TIME:
    case GRAFT_LOCAL_DATE_TIME:
      return date_text(value, epoch_millis(value).value());
    case GRAFT_TIME:
    case GRAFT_DATE_TIME:
    case GRAFT_DURATION:
      return temporal_text(value);
    default:
      refuse(value, "a string");
  }
}

bool to_boolean(const Value& value) {
  if (value.kind != GRAFT_STRING) return to_integer(value, 64).value.as.integer != 0;
  return value.size == 4 && strncasecmp(value.as.bytes, "true", 4) == 0;
}

}  // namespace

Casted cast(const Value& value, uint32_t type, Arena arena) {
  if (is_null(value)) return {null_value};
  switch (type) {
    case GRAFT_SCHEMA_BOOLEAN:
      return {make_bool(to_boolean(value))};
    case GRAFT_SCHEMA_FLOAT32:
      return {make_float(widen(to_float<float>(value)))};
    case GRAFT_SCHEMA_FLOAT64:
      return {make_float(to_float<double>(value))};
    case GRAFT_SCHEMA_STRING:
      if (value.kind == GRAFT_STRING || value.kind == GRAFT_DECIMAL) return {make_string(view(value))};
      return {make_string(arena.copy(to_text(value)))};
    default:
      return to_integer(value, 8U << (type - GRAFT_SCHEMA_INT8));
  }
}

std::optional<int64_t> epoch_millis(const Value& value) {
  if (value.kind == GRAFT_LOCAL_TIME) return value.as.integer / nanos_per_milli;
  const bool is_date = value.kind == GRAFT_DATE;
  if (!is_date && value.kind != GRAFT_LOCAL_DATE_TIME && value.kind != GRAFT_DATE_TIME) return std::nullopt;
  const __int128_t millis =
      is_date ? __int128_t{value.as.integer} * millis_per_day
              : __int128_t{value.as.moment->seconds} * 1000 + value.as.moment->nanos / nanos_per_milli;
  if (millis < INT64_MIN || millis > INT64_MAX) throw bad_record("the time is beyond 64 bits of milliseconds");
  return static_cast<int64_t>(millis);
}

}  // namespace graft::transforms
