// Refuses a second way to name the vertices of a label. Labels and keys make the id, so each way would get vertices of
// its own where a database that matches on them sees one node.
//
// The graph is its own record of the ways in use: since all of a label's vertices agree, any few of them tell.
#pragma once

#include <set>

#include "connectors/neptune/mapping/mapping.hpp"
#include "store.hpp"

namespace graft::neptune {

// The values of `MappedNode::naming` that the graph has been seen to use.
using KnownNamings = std::set<uint64_t>;

// Lives for one window of records.
class Namings {
 public:
  Namings(const IdRule& rule, Arena arena) : rule_(rule), arena_(arena), is_watching_(!rule.allows_mixed_forms) {}

  // Reads nothing if the changes use only known namings. Without it the graph counts as empty.
  void load(Call call, Store& store, std::span<const MappedChange> changes, KnownNamings& known);

  // Throws bad_record.
  void check(const MappedNode& node);
  void note_new_vertex(const MappedNode& node);

 private:
  // A vertex, or a node as a change names it.
  struct Example {
    std::string_view id;
    std::string form;  // empty if the id does not derive from keys
    graph::NameSet id_labels;
    graph::NameSet labels;      // by which it can be named
    graph::NameSet properties;  // or keys
    bool is_listed = false;
  };

  Example& example_of(const MappedNode& node);
  Example example_of(const Element& vertex) const;
  void list(Example& vertex);
  const Example* find_near(const Example& node, bool (*fits)(const Example& node, const Example& vertex)) const;
  static bool clashes(const Example& node, const Example& vertex);
  static bool agrees(const Example& node, const Example& vertex);

  const IdRule& rule_;
  Arena arena_;
  bool is_watching_;
  std::map<uint64_t, Example> nodes_;
  std::map<std::string_view, Example> samples_;
  std::multimap<std::string_view, const Example*> vertices_;  // by each label
};

}  // namespace graft::neptune
