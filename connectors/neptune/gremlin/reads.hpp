// The traversals that read elements, and what their results mean.
#pragma once

#include "connectors/neptune/writing/store.hpp"

namespace graft::gremlin {

// Each is the bytecode of one request. A server without several labels holds A::B as one.
std::vector<std::string> lookup_traversals(const neptune::Lookups& lookups, bool has_several_labels);
std::string scan_traversal(uint8_t entity, int64_t skipped);

// One result of any of those. A vertex's several values of one name become a sorted list.
neptune::Element read_element(const Value& result, Arena arena);

}  // namespace graft::gremlin
