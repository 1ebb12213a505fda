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

  [[gnu::always_inline]] uint64_t varint() {
    if (is_done() || static_cast<unsigned char>(*at_) >= 0x80) return long_varint();
    return static_cast<unsigned char>(*at_++);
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

  uint64_t long_varint() {
    uint64_t bits = 0;
    for (unsigned shift = 0;; shift += 7) {
      if (is_done()) refuse(ends_early);
      const uint64_t byte = static_cast<unsigned char>(*at_++);
      if (shift == 63 && byte > 1) refuse("an integer has more than 64 bits");
      bits |= (byte & 0x7FU) << shift;
      if (byte < 0x80) return bits;
    }
  }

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

constexpr size_t varint_size(uint64_t bits) { return bits < 0x80 ? 1 : (std::bit_width(bits) + 6) / 7; }

inline void put_varint(char* at, uint64_t bits) {
  for (; bits >= 0x80; bits >>= 7U) *at++ = static_cast<char>(bits | 0x80U);
  *at = static_cast<char>(bits);
}

// A string that grows would cost a call for each piece, and the pieces are a few bytes each.
class Appender {
 public:
  explicit Appender(std::string& bytes) : bytes_(bytes), size_(bytes.size()) {}
  Appender(const Appender&) = delete;
  ~Appender() { bytes_.resize(size_); }

  size_t size() const { return size_; }
  char* data() const { return bytes_.data(); }
  void truncate(size_t size) { size_ = size; }

  // Gives the bytes that it adds, to be filled.
  [[gnu::always_inline]] char* extend(size_t count) {
    if (size_ + count > bytes_.size()) grow(count);
    size_ += count;
    return data() + size_ - count;
  }

  void byte(char content) { *extend(1) = content; }
  void bytes(std::string_view content) { std::ranges::copy(content, extend(content.size())); }

  [[gnu::always_inline]] void varint(uint64_t bits) { put_varint(extend(varint_size(bits)), bits); }

  template <class T>
  void fixed(T number) {
    std::memcpy(extend(sizeof(T)), &number, sizeof(T));
  }

 private:
  [[gnu::noinline]] void grow(size_t count) {
    bytes_.resize_and_overwrite(std::max(size_ + count, bytes_.capacity()), [](char*, size_t size) { return size; });
  }

  std::string& bytes_;
  size_t size_;
};

inline void append_varint(std::string& out, uint64_t bits) {
  std::array<char, varint_size(UINT64_MAX)> room{};
  put_varint(room.data(), bits);
  out.append(room.data(), varint_size(bits));
}

}  // namespace graft::registry
