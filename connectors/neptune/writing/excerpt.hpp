// The part of the target's graph that some changes can reach. Applying them to it gives the edits that have their
// effect.
//
// Gremlin cannot change a label, and a step that finds nothing silently ends its traversal. Knowing what is there
// leaves requests that only add, set and drop by id, which is also what Neptune runs fastest.
#pragma once

#include <boost/unordered/unordered_node_map.hpp>

#include "namings.hpp"

namespace graft::neptune {

// The record that changes come from. It tells parallel edges apart.
struct Origin {
  std::string_view topic;
  int32_t partition = 0;
  int64_t offset = 0;
  bool may_repeat = false;  // no stored position rules out that it has been written before
};

class Excerpt {
 public:
  Excerpt(const Mapping& mapping, Arena arena) : rule_(mapping.ids), values_(mapping.values), arena_(arena) {}

  // Before any `apply`. Without it the graph counts as empty.
  void load(Call call, Store& store, std::span<const MappedChange> changes, KnownNamings& known);

  struct Outcome {
    std::vector<const MappedChange*> unmatched;
    int32_t adopted_edges = 0;
  };

  // One record's changes. After a bad_record the excerpt is of no more use.
  Outcome apply(std::span<const MappedChange> changes, const Origin& origin);

  std::span<const Edit> edits() const { return edits_; }

 private:
  struct Edge : Element {
    bool exists = false;
    size_t dropped_by = 0;  // a record's number
  };

  struct Vertex {
    bool exists = false;
    std::span<const Text> labels;  // sorted
    std::span<const Member> properties;
    std::vector<Edge*> edges;  // also some that are gone or have moved
  };

  void learn(const std::vector<Element>& elements);
  Edge& place(const Element& edge);

  void load_loose(Call call, Store& store, std::span<const MappedChange> changes);
  void sweep();

  bool apply_to_vertex(const MappedChange& change);
  bool finds(const MappedNode& node);
  void put_vertex(const MappedNode& node, const MappedChange* change);
  std::span<const Text> labels_after(const Vertex& vertex, const MappedNode& node, const Change* change) const;
  void drop_vertex(std::string_view id, bool detaches);

  bool apply_to_edges(const MappedChange& change);
  std::vector<Edge*> matches(const MappedChange& change, bool by_id);
  std::string_view new_edge_id(const MappedChange& change);
  void add_edge(const MappedChange& change, std::span<const Member> inherited);
  void drop_edge(Edge& edge, bool names_type);

  Edge* bulk_loaded_twin(const MappedChange& change);
  Edge* twin_by_keys(const MappedChange& change, std::span<Edge* const> twins) const;
  std::vector<Edge*> nearest(std::span<Edge* const> edges, std::span<const Member> properties) const;
  bool agrees(const Edge& edge, std::span<const Member> properties, std::string_view name) const;

  std::span<const Member> overwrite(std::span<const Member>& held, std::span<const Member> keys,
                                    const MappedChange* change, bool is_new) const;

  const IdRule& rule_;
  ValueRule values_;
  Arena arena_;
  Namings namings_{rule_, arena_};
  boost::unordered_node_map<std::string_view, Vertex> vertices_;
  boost::unordered_node_map<std::string_view, Edge> edges_;
  std::vector<Edit> edits_;

  // Of the record that is being applied.
  Origin origin_;
  size_t record_number_ = 0;
  size_t change_number_ = 0;
  std::vector<std::string_view> loose_;  // the vertices that it has let go of
  Outcome outcome_;
};

}  // namespace graft::neptune
