#include "decimal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "graft/error.hpp"
#include "short_decimal.hpp"

namespace graft {
namespace {

void check_size(int64_t size) {
  if (size > max_decimal_digits || size < -max_decimal_digits) {
    throw bad_record(fmt::format("a decimal has more than {} digits", max_decimal_digits));
  }
}

// digits / 10^scale
struct Scaled {
  bool negative = false;
  std::string digits;  // without leading zeros, so empty for zero
  int64_t scale = 0;

  bool operator==(const Scaled&) const = default;

  static Scaled of(std::string_view number) {
    Scaled scaled{number.starts_with('-')};
    const size_t mark = std::min(number.find_first_of("eE"), number.size());
    for (const char letter : number.substr(0, mark)) {
      if (letter > '0' || (letter == '0' && !scaled.digits.empty())) scaled.digits += letter;
    }
    scaled.scale = decimal_scale(number.substr(0, mark));
    if (mark + 1 < number.size()) {
      const std::string_view written = number.substr(mark + (number[mark + 1] == '+' ? 2 : 1));
      int32_t exponent = INT32_MAX;  // what one that is out of range leaves
      std::from_chars(written.data(), written.data() + written.size(), exponent);
      scaled.scale -= exponent;
    }
    check_size(std::ssize(scaled.digits));
    check_size(scaled.scale);
    return scaled;
  }

  Scaled without_trailing_zeros() && {
    for (; digits.ends_with('0'); --scale) digits.pop_back();
    return digits.empty() ? Scaled{} : std::move(*this);
  }

  std::string plain() && {
    const bool is_zero = digits.empty();
    if (scale < 0 && !is_zero) digits.append(static_cast<size_t>(-scale), '0');
    const auto fraction = static_cast<size_t>(std::max<int64_t>(scale, 0));
    if (digits.size() <= fraction) digits.insert(0, fraction + 1 - digits.size(), '0');
    if (fraction > 0) digits.insert(digits.size() - fraction, 1, '.');
    if (negative && !is_zero) digits.insert(0, 1, '-');
    return std::move(digits);
  }
};

// Both numbers have their most significant digit first.
std::string change_base(std::string_view digits, unsigned from, unsigned to) {
  std::string result;
  for (const char digit : digits) {
    unsigned carry = static_cast<unsigned char>(digit);
    for (char& place : result) {
      carry += static_cast<unsigned char>(place) * from;
      place = static_cast<char>(carry % to);
      carry /= to;
    }
    for (; carry > 0; carry /= to) result += static_cast<char>(carry % to);
  }
  std::ranges::reverse(result);
  return result;
}

void negate(std::string& bytes) {
  unsigned carry = 1;
  for (size_t index = bytes.size(); index-- > 0; carry >>= 8U) {
    carry += static_cast<unsigned char>(~bytes[index]);
    bytes[index] = static_cast<char>(carry);
  }
}

bool has_sign_bit(char byte) { return static_cast<unsigned char>(byte) >= 0x80; }

std::optional<std::string> short_to_bytes(std::string_view decimal, int64_t scale) {
  int64_t zeros = scale - decimal_scale(decimal);
  if (zeros < 0 || std::ssize(decimal) + zeros > integer_digits) return std::nullopt;
  int64_t unscaled = 0;
  for (const char letter : decimal) {
    if (letter > '9') return std::nullopt;
    if (letter >= '0') unscaled = unscaled * 10 + (letter - '0');
  }
  for (; zeros > 0; --zeros) unscaled *= 10;
  if (decimal.starts_with('-')) unscaled = -unscaled;
  const size_t size = std::bit_width(static_cast<uint64_t>(unscaled < 0 ? ~unscaled : unscaled)) / 8 + 1;
  std::string bytes(size, '\0');
  for (size_t index = size; index-- > 0; unscaled >>= 8) bytes[index] = static_cast<char>(unscaled);
  return bytes;
}

}  // namespace

std::string decimal_from_bytes(std::string_view bytes, int64_t scale) {
  if (bytes.empty()) throw bad_record("a decimal has no bytes");
  if (std::array<char, short_decimal_room> room{}; is_short_decimal(bytes, scale)) {
    return std::string(short_decimal(bytes, scale, room));
  }
  check_size(std::ssize(bytes));
  check_size(scale);
  const bool negative = has_sign_bit(bytes.front());
  std::string magnitude(bytes);
  if (negative) negate(magnitude);
  Scaled scaled{negative, change_base(magnitude, 256, 10), scale};
  check_size(std::ssize(scaled.digits));
  for (char& digit : scaled.digits) digit += '0';
  return std::move(scaled).plain();
}

std::string decimal_to_bytes(std::string_view decimal, int64_t scale) {
  check_size(scale);
  if (auto bytes = short_to_bytes(decimal, scale)) return std::move(*bytes);
  Scaled scaled = Scaled::of(decimal).without_trailing_zeros();
  if (scaled.digits.empty()) return {'\0'};
  if (scaled.scale > scale) throw bad_record(fmt::format("a decimal has more places than its scale of {}", scale));
  scaled.digits.append(static_cast<size_t>(scale - scaled.scale), '0');
  for (char& digit : scaled.digits) digit -= '0';
  std::string bytes = '\0' + change_base(scaled.digits, 10, 256);
  if (scaled.negative) negate(bytes);
  if (has_sign_bit(bytes[1]) == scaled.negative) bytes.erase(0, 1);
  return bytes;
}

std::string plain_decimal(std::string_view number) { return Scaled::of(number).plain(); }

int64_t decimal_scale(std::string_view decimal) {
  const size_t point = decimal.find('.');
  return point == std::string_view::npos ? 0 : static_cast<int64_t>(decimal.size() - point - 1);
}

std::optional<double> exact_float(std::string_view decimal) {
  double number = 0;
  if (std::from_chars(decimal.data(), decimal.data() + decimal.size(), number).ec != std::errc()) return std::nullopt;
  constexpr size_t digits_that_always_survive = 15;
  if (decimal.size() <= digits_that_always_survive) return number;
  std::array<char, 32> buffer{};
  const char* end = std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::scientific).ptr;
  const Scaled shortest = Scaled::of({buffer.data(), end}).without_trailing_zeros();
  return shortest == Scaled::of(decimal).without_trailing_zeros() ? std::optional(number) : std::nullopt;
}

}  // namespace graft
