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

  // Passes the next byte if it is this one.
  [[gnu::always_inline]] bool skip(uint8_t byte) {
    if (is_done() || static_cast<uint8_t>(*at_) != byte) return false;
    ++at_;
    return true;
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
inline constexpr size_t longest_varint = varint_size(UINT64_MAX);

// Gives its end.
inline char* put_varint(char* at, uint64_t bits) {
  for (; bits >= 0x80; bits >>= 7U) *at++ = static_cast<char>(bits | 0x80U);
  *at = static_cast<char>(bits);
  return at + 1;
}

// Keys are mostly a few bytes long, and are copied sooner than a call returns.
inline constexpr size_t short_key_size = 16;

// A length that takes one byte, and then the key. Gives its end.
[[gnu::always_inline]] inline char* put_short_key(char* at, size_t length, std::string_view key) {
  *at++ = static_cast<char>(length);
  for (const char letter : key) *at++ = letter;
  return at;
}

// A string that grows would cost a call for each piece, and the pieces are a few bytes each.
class Appender {
 public:
  explicit Appender(std::string& bytes) : bytes_(bytes), at_(data() + bytes.size()), end_(at_) {}
  Appender(const Appender&) = delete;
  ~Appender() { bytes_.resize(size()); }

  size_t size() const { return at_ - data(); }
  char* data() const { return bytes_.data(); }
  void truncate(size_t size) { at_ = data() + size; }

  // `fill` gets room for `most` bytes, and gives the end of those that it used.
  template <class Fill>
  [[gnu::always_inline]] void up_to(size_t most, Fill fill) {
    if (most > static_cast<size_t>(end_ - at_)) grow(most);
    at_ = fill(at_);
  }

  // Gives the bytes that it adds, to be filled.
  [[gnu::always_inline]] char* extend(size_t count) {
    up_to(count, [&](char* at) { return at + count; });
    return at_ - count;
  }

  void byte(char content) { *extend(1) = content; }
  void bytes(std::string_view content) { std::ranges::copy(content, extend(content.size())); }

  [[gnu::always_inline]] void varint(uint64_t bits) {
    up_to(longest_varint, [&](char* at) { return put_varint(at, bits); });
  }

  template <class T>
  void fixed(T number) {
    std::memcpy(extend(sizeof(T)), &number, sizeof(T));
  }

 private:
  [[gnu::noinline]] void grow(size_t count) {
    const size_t used = size();
    bytes_.resize_and_overwrite(std::max(used + count, bytes_.capacity()), [](char*, size_t size) { return size; });
    at_ = data() + used;
    end_ = data() + bytes_.size();
  }

  std::string& bytes_;
  char* at_;
  char* end_;
};

inline void append_varint(std::string& out, uint64_t bits) {
  std::array<char, longest_varint> room{};
  put_varint(room.data(), bits);
  out.append(room.data(), varint_size(bits));
}

}  // namespace graft::registry
