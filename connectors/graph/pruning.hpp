#pragma once

#include "graft/abi_sweep.h"
#include "graft/change.hpp"

namespace graft::graph {

// A delete of whatever relationships a node has, or of all but some. That it finds none is not worth a report.
constexpr bool is_pruning(const Change& change) {
  if (change.entity != GRAFT_RELATIONSHIP || change.operation != GRAFT_DELETE) return false;
  const bool names_none = change.identity.by == GRAFT_BY_KEYS && change.identity.key_count == 0;
  const bool is_open = change.ends[0].mode == GRAFT_END_ANY || change.ends[1].mode == GRAFT_END_ANY;
  return is_open && (names_none || change.spared_count > 0 || (change.flags & GRAFT_SWEEP) != 0);
}

}  // namespace graft::graph
