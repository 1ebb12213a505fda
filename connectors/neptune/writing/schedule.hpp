// Packs whole records into requests, and says which requests may be under way together.
#pragma once

#include <optional>

#include "store.hpp"

namespace graft::neptune {

struct Load {
  std::span<const Edit> edits;
  std::optional<uint32_t> queue;  // records of one queue keep their order, though they share no id
};

struct Parcel {
  std::vector<uint32_t> records;  // rising
  size_t after = 0;               // this many parcels, from the first on, have to be committed before it is sent
};

// Records overtake each other only if `in_lanes`, and only those that share no id.
std::vector<Parcel> schedule(std::span<const Load> records, const Abilities& store, bool in_lanes);

}  // namespace graft::neptune
