#pragma once

#include <cstdint>
#include <string_view>

namespace graft {

// FNV-1a. Source offsets and records of crashes store it, so it can never change.
constexpr uint64_t fingerprint(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

}  // namespace graft
