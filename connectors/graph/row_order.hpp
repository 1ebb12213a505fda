// The order of rows that may run in any.
#pragma once

#include "connectors/graph/plan.hpp"
#include "connectors/graph/target.hpp"

namespace graft::graph {

// Sorts them by key, since neighbouring keys are neighbours in the target's index, and sets `shared_end`.
void arrange_rows(Statement& statement, const Target& target);

// Where the rows from `first` on stop having its node at the shared end.
size_t end_of_group(const Statement& statement, size_t first, size_t limit);

}  // namespace graft::graph
