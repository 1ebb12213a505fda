// Parts of a batch that cannot meet, and so may be written side by side.
#pragma once

#include <optional>

#include "connectors/graph/planner.hpp"

namespace graft::graph {

// The two lanes in either order, and then the rest, give the graph that the items give in order.
struct Lanes {
  std::array<ItemList, 2> lanes;
  ItemList rest;
};

// Lanes of whole partitions, with no rest. Nothing unless each lane has `least` items.
std::optional<Lanes> lanes_of_partitions(const Steps& steps, size_t least);

// Lanes of whole records out of `items`, for a batch that converges: they let records overtake others of their
// partition.
std::optional<Lanes> lanes_of_records(const Steps& steps, const ItemList& items, size_t least);

}  // namespace graft::graph
