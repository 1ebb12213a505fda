// Compares a graph with one that somebody typed, in the form that a preview prints.
#pragma once

#include "core/preview/graph.hpp"

namespace graft::core::checks {

// A line for each element that is missing (-) or unexpected (+), with those that are alike together. The order of
// labels and properties, blanks and the kind of quote do not count, and an end may leave out labels and properties.
// Throws std::invalid_argument for a line that is no node or relationship.
std::vector<std::string> graph_diff(const std::vector<std::string>& expected, const preview::Graph& graph);

}  // namespace graft::core::checks
