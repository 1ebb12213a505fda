// The kinds of record that datagen can make. A new one is a schema, a function and a row in `quickstarts`.
#pragma once

#include <random>

#include "graft/arena.hpp"

namespace graft::datagen {

using Random = std::mt19937_64;

struct Quickstart {
  std::string_view name;
  std::string_view key_field;
  const Schema* schema;
  // One value for each field of the schema, in its order.
  std::span<const Value> (*make)(Random& random, Arena arena);
};

std::span<const Quickstart> quickstarts();

}  // namespace graft::datagen
