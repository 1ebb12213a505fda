// The graph that sample records leave, and its elements as text.
#pragma once

#include <graft/change.hpp>
#include <set>

#include "core/plugin/instance.hpp"

namespace graft::core::preview {

struct GraphElement {
  std::vector<std::string_view> labels;  // of a relationship, its type
  std::span<const Member> properties;
  size_t start = 0;  // of a relationship: indexes of nodes
  size_t end = 0;
};

struct Graph {
  // Reads all that the sink has.
  Graph(const Instance& sink, std::set<std::string, std::less<>> keys);

  // (:Plant {age: 3, tag: 1})
  std::string node_text(const GraphElement& node) const;
  // (:Plant {tag: 1})-[:GROWS_IN {row: 4}]->(:Bed {no: 2}). The ends have only their keys, unless asked for in full.
  std::string relationship_text(const GraphElement& relationship, bool has_full_ends = false) const;
  // The values of its keys, or else of its first property.
  std::string caption(const GraphElement& node) const;

  std::vector<GraphElement> nodes;
  std::vector<GraphElement> relationships;

 private:
  std::vector<Member> keys_of(const GraphElement& node) const;

  std::unique_ptr<ArenaStorage> storage_ = std::make_unique<ArenaStorage>();
  std::set<std::string, std::less<>> key_names_;
};

}  // namespace graft::core::preview
