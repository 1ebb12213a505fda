#include "reader.hpp"

#include <bit>

#include "structures.hpp"

namespace graft::bolt {

std::string_view Reader::take(size_t count) {
  if (count > rest_.size()) throw malformed("a value is cut short");
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

uint64_t Reader::number(size_t width) {
  uint64_t result = 0;
  for (const char byte : take(width)) result = result << 8 | static_cast<uint8_t>(byte);
  return result;
}

uint8_t Reader::message_tag() {
  if ((number(1) & 0xF0) != 0xB0) throw malformed("a message is not a structure");
  return static_cast<uint8_t>(number(1));
}

std::span<const Value> Reader::read_items(size_t count, int depth) {
  if (count > room_) throw malformed("a list is cut short");
  room_ -= count;
  const auto items = arena_.allocate<Value>(count);
  for (Value& item : items) item = read(depth + 1);
  return items;
}

Value Reader::read_map(size_t count, int depth) {
  if (count > room_) throw malformed("a map is cut short");
  room_ -= count;
  const auto members = arena_.allocate<Member>(count);
  for (Member& each : members) {
    const Value name = read(depth + 1);
    if (name.kind != GRAFT_STRING) throw malformed("a map's key is not a string");
    each = member(view(name), read(depth + 1));
  }
  return make_map(members);
}

Value Reader::read(int depth) {
  if (depth >= GRAFT_MAX_DEPTH) throw malformed("a value is nested too deeply");
  const auto marker = static_cast<uint8_t>(number(1));
  const size_t tiny_size = marker & 0x0F;
  const size_t width = size_t{1} << (marker & 3);
  if (marker < 0x80 || marker >= 0xF0) return make_int(static_cast<int8_t>(marker));
  if (marker < 0x90) return make_string(take(tiny_size));
  if (marker < 0xA0) return make_list(read_items(tiny_size, depth));
  if (marker < 0xB0) return read_map(tiny_size, depth);
  if (marker < 0xC0) {
    const auto tag = static_cast<uint8_t>(number(1));
    return structure_value(tag, read_items(tiny_size, depth), arena_);
  }
  if (marker == 0xC0) return null_value;
  if (marker == 0xC1) return make_float(std::bit_cast<double>(number(8)));
  if (marker == 0xC2 || marker == 0xC3) return make_bool(marker == 0xC3);
  if (marker >= 0xC8 && marker <= 0xCB) {
    const size_t spare_bits = 64 - 8 * width;
    return make_int(static_cast<int64_t>(number(width) << spare_bits) >> spare_bits);
  }
  if (marker >= 0xCC && marker <= 0xCE) return make_bytes(take(number(width)));
  if (marker >= 0xD0 && marker <= 0xD2) return make_string(take(number(width)));
  if (marker >= 0xD4 && marker <= 0xD6) return make_list(read_items(number(width), depth));
  if (marker >= 0xD8 && marker <= 0xDA) return read_map(number(width), depth);
  throw malformed("a marker is unknown");
}

}  // namespace graft::bolt
