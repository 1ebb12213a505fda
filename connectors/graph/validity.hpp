// What a property graph refuses whatever it holds. Checked before planning, so that folding cannot hide it.
#pragma once

#include "graft/change.hpp"

namespace graft::graph {

// Throws bad_record, naming the part at fault, if the change has no meaning or holds what cannot be stored.
void check_change(const Change& change);

constexpr bool is_targets_id(uint32_t by) { return by == GRAFT_BY_ELEMENT_ID || by == GRAFT_BY_INTERNAL_ID; }

// The id as it is compared: a number for an internal id, and otherwise text.
Value id_value(const Identity& identity);

}  // namespace graft::graph
