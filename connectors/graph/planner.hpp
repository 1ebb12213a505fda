// The write planner. Its one law: the graph after a plan equals the graph after the changes one by one, and a plan is
// refused if one of them would be.
#pragma once

#include "connectors/graph/plan.hpp"
#include "connectors/graph/steps.hpp"

namespace graft::graph {

// Indexes into the batch, rising.
using ItemList = std::vector<uint32_t>;

ItemList all_items(const Steps& steps);

// Folds changes to one element, groups changes of one shape, and moves a change only past those that it cannot meet.
Plan plan(const Steps& steps, const ItemList& items);

}  // namespace graft::graph
