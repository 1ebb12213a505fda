// Writes PackStream, Bolt's encoding of values, into a buffer of its own.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

#include "graft/value.hpp"

namespace graft::bolt {

// Bolt 4.4 counts a date-time's seconds in local time, unless the server has agreed to UTC.
enum class Dialect : uint8_t { utc, local_seconds };

class Writer {
 public:
  explicit Writer(Dialect dialect = Dialect::utc) : dialect_(dialect) {}

  void null() { put(0xC0); }
  void boolean(bool truth) { put(truth ? 0xC3 : 0xC2); }
  void real(double number) { put(0xC1, std::bit_cast<uint64_t>(number)); }

  void integer(int64_t number) {
    if (number >= -16 && number <= INT8_MAX) return put(static_cast<uint8_t>(number));
    if (number == static_cast<int8_t>(number)) return put(0xC8, static_cast<uint8_t>(number));
    if (number == static_cast<int16_t>(number)) return put(0xC9, static_cast<uint16_t>(number));
    if (number == static_cast<int32_t>(number)) return put(0xCA, static_cast<uint32_t>(number));
    put(0xCB, static_cast<uint64_t>(number));
  }

  void string(std::string_view content) {
    header(0x80, 0xD0, content.size());
    raw(content);
  }

  void binary(std::string_view content) {
    sized(0xCC, content.size());
    raw(content);
  }

  // Each of these is followed by its items, its names and values by turns, or its fields.
  void list(size_t count) { header(0x90, 0xD4, count); }
  void map(size_t count) { header(0xA0, 0xD8, count); }
  void structure(uint8_t tag, size_t field_count) { put(static_cast<uint8_t>(0xB0 + field_count), tag); }

  // For a list whose length is known only at its end: pass what `open_list` returned to `close_list`.
  size_t open_list() {
    put(0xD6, uint32_t{0});
    return size_ - sizeof(uint32_t);
  }
  void close_list(size_t place, size_t count) { store(data_.get() + place, static_cast<uint32_t>(count)); }

  // Throws bad_record for a decimal or pairs, which Bolt does not have.
  void value(const Value& value);

  // A whole map. Of two members of one name only the last is written, since servers refuse both.
  void members(std::span<const Member> members);

  // Bytes that are PackStream already.
  void raw(std::string_view packed) {
    if (!packed.empty()) std::memcpy(extend(packed.size()), packed.data(), packed.size());
  }

  std::string_view bytes() const { return {data_.get(), size_}; }
  size_t size() const { return size_; }
  Dialect dialect() const { return dialect_; }

  // These keep the memory.
  void truncate(size_t size) { size_ = size; }
  void clear() { size_ = 0; }
  void reset(Dialect dialect) {
    size_ = 0;
    dialect_ = dialect;
  }

 private:
  template <class T>
  static void store(char* place, T number) {
    if constexpr (std::endian::native == std::endian::little) number = std::byteswap(number);
    std::memcpy(place, &number, sizeof(T));
  }

  void put(uint8_t marker) { *extend(1) = static_cast<char>(marker); }

  template <class T>
  void put(uint8_t marker, T number) {
    char* place = extend(1 + sizeof(T));
    *place = static_cast<char>(marker);
    store(place + 1, number);
  }

  void header(uint8_t tiny_marker, uint8_t marker, size_t size) {
    if (size < 16) return put(static_cast<uint8_t>(tiny_marker + size));
    sized(marker, size);
  }

  void sized(uint8_t marker, size_t size) {
    if (size <= UINT8_MAX) return put(marker, static_cast<uint8_t>(size));
    if (size <= UINT16_MAX) return put(marker + 1, static_cast<uint16_t>(size));
    put(marker + 2, static_cast<uint32_t>(size));
  }

  char* extend(size_t count) {
    if (count > capacity_ - size_) grow(count);
    size_ += count;
    return data_.get() + size_ - count;
  }

  void grow(size_t count);
  void date_time(const graft_moment& moment);

  std::unique_ptr<char[]> data_;
  size_t size_ = 0;
  size_t capacity_ = 0;
  Dialect dialect_;
};

}  // namespace graft::bolt
