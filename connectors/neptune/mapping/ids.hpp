// The id rule. Graphs outlive releases, so what these functions give must never change.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graft/arena.hpp"
#include "graft/change.hpp"

namespace graft::neptune {

struct IdRule {
  // The properties that identify vertices of a label.
  std::map<std::string, std::vector<std::string>, std::less<>> keys;
  // The graph came from neo4j-to-neptune, which knows a node by the number that ends its element id.
  bool continues_bulk_load = false;
  // The source of that load may have relationships that share their type and ends.
  bool has_parallel_edges = true;
  // The user has promised that different ways to name vertices of a label never name the same node.
  bool allows_mixed_forms = false;
};

// Such as Person{id:7,realm:"north"}. It is the same for the same sets of labels and keys, and otherwise differs.
std::string derived_id(std::span<const Text> labels, std::span<const Member> keys);

// What a vertex's id is made of.
struct IdForm {
  std::string text;  // the id without its values, such as Person{id,realm}
  std::vector<std::string_view> labels;
};

// Nothing for an id that does not derive from keys.
std::optional<IdForm> form_of(std::string_view id, Arena arena);

// Such as Person{id:7}-KNOWS{}->Person{id:8}.
std::string derived_edge_id(std::string_view from, Text type, std::span<const Member> keys, std::string_view to);

// The id of an identity that is not by keys. Throws bad_record.
std::string_view given_id(uint8_t entity, const Identity& identity, const IdRule& rule);

struct VertexName {
  std::string_view id;
  std::span<const Text> labels;  // that the id is made of
  std::span<const Member> keys;
};

// `created` are the properties of a create, which names no keys. Throws bad_record if the rule gives no id.
VertexName vertex_name(const Identity& identity, std::span<const Member> created, const IdRule& rule, Arena arena);

// Whether an edge's id is one that neo4j-to-neptune made up.
bool is_random_id(std::string_view id);

}  // namespace graft::neptune
