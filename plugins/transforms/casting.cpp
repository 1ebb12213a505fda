#include "casting.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <cerrno>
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

bool fits(int64_t number, unsigned bits) { return (number << (64 - bits)) >> (64 - bits) == number; }

Value parse_integer(std::string_view digits, unsigned bits) {
  if (digits.starts_with('+') && !digits.starts_with("+-")) digits.remove_prefix(1);
  int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end() || !fits(number, bits)) {
    throw bad_record(fmt::format("the string is no whole number that fits int{}", bits));
  }
  return make_int(number);
}

// Without its fraction.
std::optional<int64_t> to_int64(const Value& value) {
  if (const auto number = integer_of(value)) return number;
  if (value.kind == GRAFT_FLOAT) {
    const double real = real_of(value);
    return real >= -0x1p63 && real < 0x1p63 ? std::optional(static_cast<int64_t>(real)) : std::nullopt;
  }
  if (value.kind != GRAFT_DECIMAL) refuse(value, "a number or a boolean");
  const std::string_view whole = view(value).substr(0, view(value).find('.'));
  int64_t number = 0;
  if (std::from_chars(whole.begin(), whole.end(), number).ec != std::errc()) return std::nullopt;
  return number;
}

std::optional<Value> to_integer(const Value& value, unsigned bits) {
  if (value.kind == GRAFT_STRING) return parse_integer(view(value), bits);
  const std::optional<int64_t> number = to_int64(value);
  return number && fits(*number, bits) ? std::optional(make_int(*number)) : std::nullopt;
}

// Java's grammar is C's, with blanks around, perhaps a suffix, and its own two names.
template <class Float>
std::optional<Float> parse_float(std::string_view typed) {
  const auto is_blank = [](unsigned char letter) { return letter <= ' '; };
  while (!typed.empty() && is_blank(typed.front())) typed.remove_prefix(1);
  while (!typed.empty() && is_blank(typed.back())) typed.remove_suffix(1);
  const std::string_view bare = typed.substr(typed.starts_with('-') || typed.starts_with('+') ? 1 : 0);
  const bool is_hex = bare.starts_with("0x") || bare.starts_with("0X");
  const bool is_number = bare.find_first_of(".0123456789") == 0 && (!is_hex || bare.find_first_of("pP") != bare.npos);
  if (is_number && std::string_view("fFdD").contains(typed.back())) typed.remove_suffix(1);
  const std::string terminated(typed);
  char* end = nullptr;
  errno = 0;
  const auto number = static_cast<Float>(std::is_same_v<Float, float> ? std::strtof(terminated.c_str(), &end)
                                                                      : std::strtod(terminated.c_str(), &end));
  if (!(is_number || bare == "NaN" || bare == "Infinity") || end != terminated.c_str() + terminated.size()) {
    throw bad_record("the string is no number");
  }
  if (errno == ERANGE && (std::isinf(number) || number == 0)) return std::nullopt;
  return number;
}

template <class Float>
std::optional<Float> to_float(const Value& value) {
  if (const auto number = integer_of(value)) return static_cast<Float>(*number);
  if (value.kind == GRAFT_FLOAT) {
    const double real = real_of(value);
    const auto rounded = static_cast<Float>(real);
    const bool is_in_range = std::isinf(rounded) == std::isinf(real) && (rounded == 0) == (real == 0);
    return is_in_range ? std::optional(rounded) : std::nullopt;
  }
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

std::optional<bool> to_boolean(const Value& value) {
  if (value.kind == GRAFT_FLOAT && std::isnan(value.as.real)) return std::nullopt;
  if (value.kind != GRAFT_STRING) return to_int64(value) != 0;
  const auto says = [&](std::string_view word) {
    return value.size == word.size() && strncasecmp(value.as.bytes, word.data(), word.size()) == 0;
  };
  return says("true") || says("false") ? std::optional(says("true")) : std::nullopt;
}

}  // namespace

std::optional<Value> cast_if_it_fits(const Value& value, uint32_t type, Arena arena) {
  if (is_null(value)) return null_value;
  switch (type) {
    case GRAFT_SCHEMA_BOOLEAN:
      return to_boolean(value).transform(make_bool);
    case GRAFT_SCHEMA_FLOAT32:
      return to_float<float>(value).transform([](float number) { return make_float(widen(number)); });
    case GRAFT_SCHEMA_FLOAT64:
      return to_float<double>(value).transform(make_float);
    case GRAFT_SCHEMA_STRING:
      if (value.kind == GRAFT_STRING || value.kind == GRAFT_DECIMAL) return make_string(view(value));
      return make_string(arena.copy(to_text(value)));
    default:
      return to_integer(value, 8U << (type - GRAFT_SCHEMA_INT8));
  }
}

Value cast(const Value& value, uint32_t type, Arena arena) {
  if (const std::optional<Value> result = cast_if_it_fits(value, type, arena)) return *result;
  throw bad_record(fmt::format("the value does not fit {}", cast_type_names.at(type - GRAFT_SCHEMA_BOOLEAN)));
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
