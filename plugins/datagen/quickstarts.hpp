// The kinds of record that datagen can make. A new one is a schema, a function and a row in `quickstarts`.
#pragma once

#include <random>

#include "graft/arena.hpp"

namespace graft::datagen {

using Random = std::mt19937_64;

// What a record is made from.
struct Draw {
  Random& random;
  Arena arena;
  int64_t serial;  // counts records from 0, and no two tasks share one
};

// One value for each field of a schema, in its order.
using Fields = std::span<const Value>;

Value make_struct(const Schema& schema, Fields values, Arena arena);

struct Quickstart {
  std::string_view name;
  std::string_view key_field;
  Schema schema;
  Fields (*make)(const Draw& draw);
};

std::span<const Quickstart> quickstarts();

}  // namespace graft::datagen
