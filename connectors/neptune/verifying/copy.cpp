#include "copy.hpp"

#include <fmt/format.h>

#include "connectors/graph/name_sets.hpp"
#include "connectors/neptune/writing/positions.hpp"

namespace graft::neptune {
namespace {

Change as_create(const Element& element, const Mapping& mapping, Arena arena) {
  const bool is_vertex = element.from.empty();
  ArenaVector<Text> labels(arena);
  for (const std::string_view label : is_vertex ? split_labels(element.label) : graph::NameSet{element.label}) {
    if (!is_vertex || element.label != no_label) labels.push_back(text(label));
  }
  Change change = node_change(GRAFT_CREATE, by_id(GRAFT_BY_ELEMENT_ID, element.id, labels.span()));
  if (!is_vertex) {
    const auto end = [](std::string_view id) { return End{GRAFT_END_MATCH, by_id(GRAFT_BY_ELEMENT_ID, id)}; };
    change = relationship_change(GRAFT_CREATE, change.identity, arena.array({end(element.from), end(element.to)}));
  }
  set_properties(change, element.properties);
  if (!mapping.ids.continues_bulk_load) return change;

  if (!is_vertex && is_random_id(element.id)) change.identity.by = GRAFT_BY_KEYS;
  const auto loaded = arena.copy(element.properties);
  for (Member& each : loaded) each.value = as_loaded(each.value, mapping.values, arena);
  set_properties(change, loaded);
  return change;
}

}  // namespace

// There is no order to page by without sorting the graph for each page, so one reply is read as it is needed. The
// cursor is V or E and how many have been given, by which a broken stream is taken up again.
std::span<const Change> Scan::page(Call call, Text& cursor) {
  const std::string_view from = cursor.size == 0 ? "V0" : view(cursor);
  int64_t given = 0;
  std::from_chars(from.data() + 1, from.data() + from.size(), given);
  if (std::exchange(streamed_to_, "") != from) {
    store_.open_scan(call, from[0] == 'V' ? GRAFT_NODE : GRAFT_RELATIONSHIP, given);
  }
  std::vector<Element> elements;
  if (store_.scan_on(call, elements)) {
    streamed_to_ = fmt::format("{}{}", from[0], given + elements.size());
    cursor = text(call.arena().copy(std::string_view(streamed_to_)));
  } else {
    cursor = from[0] == 'V' ? text("E0") : Text{};
  }
  ArenaVector<Change> found(call.arena(), elements.size());
  for (const Element& element : elements) {
    if (element.label != position_label) found.push_back(as_create(element, mapping_, call.arena()));
  }
  return found.span();
}

Change predicted(const Mapping& mapping, const Change& change, Arena arena) {
  Losses uncounted{};
  const MappedChange& mapped = mapping.map({&change, 1}, arena, uncounted)[0];
  const auto& [first, second] = mapped.nodes;
  if (change.entity == GRAFT_RELATIONSHIP) {
    return as_create({mapped.edge_id, mapped.type(), first.id, second.id, mapped.properties}, mapping, arena);
  }
  const std::string label = joined_labels(graph::name_set(added_labels(change)));
  return as_create({first.id, arena.copy(std::string_view(label)), {}, {}, mapped.properties}, mapping, arena);
}

}  // namespace graft::neptune
