// The pieces that Avro's and Protobuf's binary forms share.
#pragma once

#include <bit>
#include <cstring>
#include <string>
#include <string_view>

#include "misfit.hpp"
#include "plugins/support/utf8.hpp"

namespace graft::registry {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t zigzag(int64_t number) {
  return (static_cast<uint64_t>(number) << 1U) ^ static_cast<uint64_t>(number >> 63);
}
constexpr int64_t unzigzag(uint64_t bits) { return static_cast<int64_t>((bits >> 1U) ^ (0 - (bits & 1U))); }

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : at_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  bool is_done() const { return at_ == end_; }
  std::string_view rest() const { return {at_, end_}; }

  uint64_t varint() {
    uint64_t bits = 0;
    for (unsigned shift = 0;; shift += 7) {
      if (is_done()) refuse(ends_early);
      const uint64_t byte = static_cast<unsigned char>(*at_++);
      if (shift == 63 && byte > 1) refuse("an integer has more than 64 bits");
      bits |= (byte & 0x7FU) << shift;
      if (byte < 0x80) return bits;
    }
  }

  int64_t signed_varint() { return unzigzag(varint()); }

  std::string_view take(uint64_t size) {
    if (size > static_cast<uint64_t>(end_ - at_)) refuse(ends_early);
    at_ += size;
    return {at_ - size, size};
  }

  template <class T>
  T fixed() {
    T number;
    std::memcpy(&number, take(sizeof(T)).data(), sizeof(T));
    return number;
  }

 private:
  static constexpr std::string_view ends_early = "the bytes end too early";

  const char* at_;
  const char* end_;
};

// Most strings are short and ASCII, and are done with sooner than a call returns.
inline std::string_view checked_utf8(std::string_view bytes) {
  constexpr size_t short_size = 32;
  unsigned char bits = bytes.size() <= short_size ? 0 : 0x80;
  if (bits == 0) {
    for (const char byte : bytes) bits |= static_cast<unsigned char>(byte);
  }
  if (bits >= 0x80 && !is_utf8(bytes)) refuse("a string is not UTF-8");
  return bytes;
}

inline void append_varint(std::string& out, uint64_t bits) {
  for (; bits >= 0x80; bits >>= 7U) out.push_back(static_cast<char>(bits | 0x80U));
  out.push_back(static_cast<char>(bits));
}

template <class T>
void append_fixed(std::string& out, T number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof(T));
}

}  // namespace graft::registry
