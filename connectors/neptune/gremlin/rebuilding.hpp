// Changing a label, which no step does: the vertex is dropped and added again with its properties and edges. The server
// does the copying, in a number of steps that does not depend on how much there is.
//
// TinkerGraph cannot add an edge with an id that the same transaction has dropped. So an earlier transaction *parks*
// the edges under other ids. The sink takes a parked edge for the edge itself, so a crash in between does no harm.
#pragma once

#include "graph_binary.hpp"

namespace graft::gremlin {

// No id of the id rule starts like this.
inline constexpr std::string_view parking_prefix = "{parked}";

inline std::string parked(std::string_view id) { return std::string(parking_prefix) += id; }

// Goes on from a traversal of edges.
void park(Traversal& edges);

// The edges get their own ids back.
void rebuild(Traversal& g, std::string_view id, std::string_view label);

}  // namespace graft::gremlin
