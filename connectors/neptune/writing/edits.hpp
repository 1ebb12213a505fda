// Making edits.
#pragma once

#include "store.hpp"

namespace graft::neptune {

inline Identity vertex_identity(std::string_view id, Arena arena) {
  return by_keys({}, arena.array({member(id_key, make_string(id))}));
}

inline Edit vertex_edit(uint8_t operation, std::string_view id, std::span<const Member> properties, Arena arena) {
  Edit edit{node_change(operation, vertex_identity(id, arena))};
  if (operation == GRAFT_DELETE) edit.change.flags = GRAFT_DETACH;
  set_properties(edit.change, properties);
  return edit;
}

// A delete may leave the label empty.
inline Edit edge_edit(uint8_t operation, const Element& edge, Arena arena) {
  const auto type = arena.array({text(edge.label)}).first(edge.label.empty() ? 0 : 1);
  const auto ends = arena.array(
      {End{GRAFT_END_MATCH, vertex_identity(edge.from, arena)}, End{GRAFT_END_MATCH, vertex_identity(edge.to, arena)}});
  Edit edit{relationship_change(operation, by_id(GRAFT_BY_SOURCE_ID, edge.id, type), ends)};
  set_properties(edit.change, edge.properties);
  return edit;
}

// Of an edit's element or end.
inline std::string_view id_of(const Identity& identity) {
  return identity.by == GRAFT_BY_KEYS ? view(identity.keys[0].value) : view(identity.id);
}

}  // namespace graft::neptune
