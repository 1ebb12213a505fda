// Works out what each form of a batch can touch.
//
// Nodes: the graph is an area whose two parties are the selectors with and without labels. Each family is an area whose
// parties are *groups*, one for each set of key names. A slot is one value of a group's keys.
// Relationships: all of them are an area, and so is each type, and each pair of families that a type joins. A slot is
// a pair of ends, or the relationship's own key where that is the better way to tell them apart.
// Further areas order what meets in other ways: a value passed on under a constraint, and a delete's reach.
#pragma once

#include "connectors/graph/families.hpp"
#include "connectors/graph/forms.hpp"

namespace graft::graph {

struct Layout {
  size_t area_count = 0;
  bool slots_tell_nodes_apart = true;  // no node can be in two slots
};

// Fills in the second half of each form.
Layout assign_footprints(std::deque<Form>& forms, const Families& families, const Target& target);

}  // namespace graft::graph
