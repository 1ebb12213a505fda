// What is known about the graph that changes are written to.
#pragma once

#include <string>
#include <vector>

#include "graft/abi.h"

namespace graft::graph {

using Names = std::vector<std::string>;

struct Constraint {
  uint8_t entity = GRAFT_NODE;
  std::string label;  // or the relationship's type
  Names properties;
  bool is_unique = true;  // otherwise it asks for the properties to exist, or to have a type
};

struct Target {
  // A source id is stored as this property. Nodes that have one also get this label.
  std::string source_label = "SourceEvent";
  std::string source_property = "sourceId";
  std::vector<Constraint> constraints;
  // Labels that have been seen together on one node.
  std::vector<Names> label_sets;
  // Changes that set the same properties get a statement to themselves, with a column for each, if there are this many.
  size_t rows_for_columns = 200;
};

}  // namespace graft::graph
