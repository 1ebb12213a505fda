// Values as keys and as properties.
#pragma once

#include <string>

#include "graft/value.hpp"

namespace graft::graph {

// As a match compares them: 1 and 1.0 are one key.
bool same_key(const Value& left, const Value& right);

// Also of the same type.
bool identical(const Value& left, const Value& right);

// Equal for values that are the same key.
uint64_t key_hash(const Value& value);

constexpr uint64_t mix(uint64_t hash, uint64_t part) {
  hash = (hash ^ (hash >> 29U)) * 0xBF58476D1CE4E5B9U + part;
  hash = (hash ^ (hash >> 32U)) * 0x94D049BB133111EBU;
  return hash ^ (hash >> 31U);
}

// Text in which values of different types never look alike.
std::string render(const Value& value);

}  // namespace graft::graph
