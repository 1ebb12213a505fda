// Most decimals fit an integer, and are spared the long division.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace graft {

inline constexpr int64_t integer_digits = 18;
inline constexpr size_t short_decimal_room = 24;

constexpr bool is_short_decimal(std::string_view bytes, int64_t scale) {
  return !bytes.empty() && bytes.size() <= sizeof(int64_t) && scale >= 0 && scale <= integer_digits;
}

// As decimal_from_bytes, at the end of the room.
inline std::string_view short_decimal(std::string_view bytes, int64_t scale, std::span<char> room) {
  const bool negative = static_cast<unsigned char>(bytes.front()) >= 0x80;
  uint64_t magnitude = negative ? UINT64_MAX : 0;
  for (const unsigned char byte : bytes) magnitude = (magnitude << 8U) | byte;
  if (negative) magnitude = 0 - magnitude;
  char* const end = room.data() + room.size();
  char* first = end;
  for (int64_t place = 0; magnitude > 0 || place <= scale; ++place, magnitude /= 10) {
    if (place == scale && scale > 0) *--first = '.';
    *--first = static_cast<char>('0' + magnitude % 10);
  }
  if (negative) *--first = '-';
  return {first, end};
}

}  // namespace graft
