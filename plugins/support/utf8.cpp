#include "utf8.hpp"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <array>
#include <cstdint>
#include <cstring>

namespace graft {
namespace {

template <size_t Words>
void skip_ascii(std::string_view bytes, size_t& at) {
  std::array<uint64_t, Words> words;
  for (; at + sizeof(words) <= bytes.size(); at += sizeof(words)) {
    std::memcpy(words.data(), bytes.data() + at, sizeof(words));
    uint64_t all = 0;
    for (const uint64_t word : words) all |= word;
    if ((all & 0x8080808080808080U) != 0) return;
  }
}

}  // namespace

size_t valid_utf8_prefix(std::string_view bytes) {
  size_t at = 0;
  while (at < bytes.size()) {
    skip_ascii<4>(bytes, at);
    skip_ascii<1>(bytes, at);
    rapidjson::MemoryStream rest(bytes.data() + at, bytes.size() - at);
    const size_t start = at;
    for (unsigned code_point = 0; at < bytes.size() && at < start + 8; at = start + rest.Tell()) {
      if (!rapidjson::UTF8<>::Decode(rest, &code_point)) return at;
    }
  }
  return at;
}

}  // namespace graft
