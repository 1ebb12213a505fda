#include "scan.hpp"

#include <fmt/format.h>

#include "connectors/cypher/quoting.hpp"
#include "connectors/graph/validity.hpp"
#include "connectors/neo4j/reading/pages.hpp"
#include "graft/inspector.hpp"

namespace graft::neo4j {
namespace {

Identity identity_of(const Value& source_id, const Value& internal_id, Arena arena) {
  if (source_id.kind == GRAFT_STRING) return by_id(GRAFT_BY_SOURCE_ID, arena.copy(view(source_id)));
  return by_id(GRAFT_BY_INTERNAL_ID, arena.copy(std::string_view(fmt::to_string(internal_id.as.integer))));
}

void set_labels(Identity& identity, std::span<const Text> labels) {
  identity.labels = labels.data();
  identity.label_count = static_cast<uint32_t>(labels.size());
}

class CopyInspector {
 public:
  static constexpr const char* name = "neo4j";
  static constexpr const char* doc = "Says how the sink neo4j stores an element.";

  CopyInspector(const Settings& settings, Host /*host*/) : label_(settings.text("source.id.label")) {}

  // A property of the user's that is named like the source id stays in, because the copy loses it.
  Change predict(Call call, const Change& change) const {
    graph::check_change(change);
    Change stored = change;
    if (change.entity == GRAFT_RELATIONSHIP) return stored;
    ArenaVector<Text> kept(call.arena(), change.added_label_count);
    for (const Text label : added_labels(change)) {
      if (view(label) != label_) kept.push_back(label);
    }
    set_labels(stored.identity, kept.span());
    return stored;
  }

 private:
  std::string_view label_;
};

}  // namespace

Scan::Scan(const Settings& settings)
    : label_(settings.text("source.id.label")), property_(settings.text("source.id.property")) {}

std::span<const Change> Scan::next_page(Call call, bolt::Client& client, Text& cursor) const {
  const auto end = [&](std::string_view node) {
    return fmt::format("id({0}), CASE WHEN {0}:{1} THEN {0}.{2} END", node, cypher::quote(label_),
                       cypher::quote(property_));
  };
  const std::string of_relationship = fmt::format("id(r), [type(r)], properties(r), {}, {}", end("a"), end("b"));
  const Page page = read_page(call, client, {"id(n), labels(n), properties(n)", of_relationship}, cursor);
  const auto elements = call.arena().allocate<Change>(page.rows.size());
  for (size_t index = 0; index < elements.size(); ++index) {
    elements[index] = element(page.rows[index], page.has_nodes, call.arena());
  }
  return elements;
}

Change Scan::element(const Value& row, bool is_node, Arena arena) const {
  const auto columns = items(row);
  const auto is_mark = [&](const Value& label) { return is_node && view(label) == label_; };
  const bool may_be_copy = !is_node || std::ranges::any_of(items(columns[1]), is_mark);
  Change change =
      node_change(GRAFT_CREATE, identity_of(may_be_copy ? get(columns[2], property_) : null_value, columns[0], arena));
  const bool is_copy = change.identity.by == GRAFT_BY_SOURCE_ID;

  ArenaVector<Text> labels(arena, columns[1].size);
  for (const Value& label : items(columns[1])) {
    if (!is_copy || !is_mark(label)) labels.push_back(text(arena.copy(view(label))));
  }
  set_labels(change.identity, labels.span());
  if (!is_node) {
    const auto end = [&](size_t at) { return End{GRAFT_END_MATCH, identity_of(columns[at + 1], columns[at], arena)}; };
    change = relationship_change(GRAFT_CREATE, change.identity, arena.array({end(3), end(5)}));
  }
  const auto all = arena.clone(members(columns[2]));
  const auto gone =
      std::ranges::remove_if(all, [&](const Member& each) { return is_copy && view(each.name) == property_; });
  set_properties(change, all.first(all.size() - gone.size()));
  return change;
}

const graft_plugin* copy_inspector() { return sink_inspector<CopyInspector>(); }

}  // namespace graft::neo4j
