#include <ranges>

#include "connectors/graph/new_nodes.hpp"
#include "connectors/graph/validity.hpp"
#include "graft/error.hpp"
#include "samples.hpp"

namespace graft::graph::test {
namespace {

std::span<const Text> texts(const NameSet& names, Arena arena) {
  const auto all = arena.allocate<Text>(names.size());
  std::ranges::transform(names, all.begin(), text);
  return all;
}

std::span<const Member> zipped(const NameSet& names, const Value* const* values, Arena arena) {
  const auto all = arena.allocate<Member>(names.size());
  for (size_t index = 0; index < names.size(); ++index) all[index] = member(names[index], *values[index]);
  return all;
}

Identity identity_of(const Selector& selector, const Value* const* keys, Arena arena) {
  const auto labels = texts(selector.labels, arena);
  if (!is_targets_id(selector.by)) return by_keys(labels, zipped(selector.keys, keys, arena));
  const Value& id = *keys[0];
  return by_id(selector.by, id.kind == GRAFT_INT ? arena.copy(std::to_string(id.as.integer)) : view(id), labels);
}

Change change_of(const Shape& shape, const Row& row, Arena arena) {
  Change change = node_change(shape.operation, identity_of(shape.identity, row.keys + shape.end_key_count(), arena));
  change.entity = shape.entity;
  change.flags = shape.flags;
  const auto& [from, to] = shape.ends;
  change.ends = arena
                    .array<End>({{from.mode, identity_of(from.node, row.keys, arena)},
                                 {to.mode, identity_of(to.node, row.keys + from.node.keys.size(), arena)}})
                    .data();
  set_properties(change, zipped(shape.has_property_maps ? *row.properties : shape.properties, row.values, arena));
  set_added_labels(change, texts(shape.added_labels, arena));
  set_removed_labels(change, texts(shape.removed_labels, arena));
  if (shape.spares) set_spared(change, spared(*row.change));
  return change;
}

std::optional<Names> unforeseen_labels(const Steps& steps, const MemoryGraph& graph, const Change& change) {
  std::vector<Identity> nodes;
  if (change.entity == GRAFT_NODE) nodes.push_back(change.identity);
  for (const End& end : ends(change)) {
    if (end.mode != GRAFT_END_ANY) nodes.push_back(end.node);
  }
  for (const Identity& node : nodes) {
    for (const auto& labels : graph.labels_of(node)) {
      const Names names(labels.begin(), labels.end());
      if (!steps.families().allow(names)) return names;
    }
  }
  return {};
}

// Rows that claim not to depend on each other are applied last to first.
std::optional<Names> carry_out(const Steps& steps, const ItemList& items, MemoryGraph& graph, Outcome& outcome) {
  ArenaStorage memory;
  Plan whole = plan(steps, items);
  NewNodes new_nodes(steps);
  for (Statement& statement : whole.statements) {
    if (!statement.is_ordered) std::ranges::reverse(statement.rows);
    const bool are_creates = new_nodes.pass(statement);
    const bool merges_nodes = statement.shape->entity == GRAFT_NODE && statement.shape->operation == GRAFT_MERGE;
    if (merges_nodes) new_nodes.watch(statement);
    for (const Row& row : statement.rows) {
      Change change = change_of(*statement.shape, row, memory.arena());
      if (are_creates) change.operation = GRAFT_CREATE;
      if (merges_nodes && graph.labels_of(change.identity).empty()) new_nodes.note_created(statement, 1);
      if (auto labels = statement.reports_labels ? unforeseen_labels(steps, graph, change) : std::nullopt)
        return labels;
      outcome.unmatched += graph.apply(change) * row.change_count;
    }
  }
  return {};
}

}  // namespace

std::optional<Outcome> one_by_one(const Sample& sample) {
  MemoryGraph graph(sample.target);
  graph.apply(sample.setup);
  Outcome outcome;
  try {
    for (const Item& item : sample.items) outcome.unmatched += graph.apply(changes(item));
    outcome.graph = graph.render();
  } catch (const Error&) {
    outcome = {.is_refused = true};
  }
  return graph.choices() == 0 ? std::optional(outcome) : std::nullopt;
}

Outcome planned(const Sample& sample, const std::function<std::vector<ItemList>(const Steps&)>& split) {
  for (Target target = sample.target;;) {
    MemoryGraph graph(target);
    graph.apply(sample.setup);
    const Steps steps(sample.items, target);
    Outcome outcome;
    std::optional<Names> unforeseen;
    try {
      for (const ItemList& items : split(steps)) {
        if (!unforeseen) unforeseen = carry_out(steps, items, graph, outcome);
      }
    } catch (const Error&) {
      if (!steps.families().are_several()) return {.is_refused = true};
      // The host would halve the batch down to plans that make no guess about labels.
      unforeseen = {"A", "B", "C", "D", target.source_label};
    }
    if (!unforeseen) {
      outcome.graph = graph.render();
      return outcome;
    }
    target.label_sets.push_back(*unforeseen);
  }
}

}  // namespace graft::graph::test
