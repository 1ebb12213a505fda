#include "connectors/graph/memory_graph.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "connectors/graph/pruning.hpp"
#include "connectors/graph/validity.hpp"
#include "connectors/graph/values.hpp"
#include "graft/abi_sweep.h"
#include "graft/error.hpp"
#include "graft/outputs.hpp"

namespace graft::graph {
namespace {

uint64_t property_hash(std::string_view name, const Value& value) {
  return mix(std::hash<std::string_view>{}(name), key_hash(value));
}

uint64_t end_hash(int64_t node) { return mix(0, node); }
uint64_t pair_hash(int64_t from, int64_t to) { return mix(end_hash(from), to); }

std::vector<uint64_t> hashes(const auto& element) {
  std::vector<uint64_t> all;
  if (element.entity == GRAFT_RELATIONSHIP) {
    all = {end_hash(element.from), end_hash(element.to), pair_hash(element.from, element.to)};
  }
  for (const auto& [name, value] : element.properties) all.push_back(property_hash(name, value));
  return all;
}

bool includes(const auto& element, const auto& wanted) {
  return element.entity == wanted.entity && std::ranges::includes(element.labels, wanted.labels) &&
         std::ranges::all_of(wanted.properties, [&](const auto& key) {
           const auto found = element.properties.find(key.first);
           return found != element.properties.end() && same_key(found->second, key.second);
         });
}

// Roughly, and without its values.
size_t overhead_bytes(const auto& element) {
  constexpr size_t per_entry = 128;
  size_t bytes = 3 * per_entry;
  for (const std::string& label : element.labels) bytes += per_entry + label.size();
  for (const auto& [name, value] : element.properties) bytes += per_entry + name.size();
  return bytes;
}

std::string describe(const auto& element) {
  std::string labels;
  for (const std::string& label : element.labels) labels += ":" + label;
  if (element.properties.empty()) return labels;
  std::vector<std::string> pairs;
  for (const auto& [name, value] : element.properties) pairs.push_back(name + ": " + graph::render(value));
  return fmt::format("{}{}{{{}}}", labels, labels.empty() ? "" : " ", fmt::join(pairs, ", "));
}

}  // namespace

size_t MemoryGraph::apply(std::span<const Change> changes) {
  std::ranges::for_each(changes, check_change);
  undo_.clear();
  loose_.clear();
  try {
    const size_t unmatched = std::ranges::count_if(changes, [&](const Change& change) {
      const bool has_matched = change.entity == GRAFT_NODE ? apply_to_nodes(change) : apply_to_relationships(change);
      return !has_matched && !is_pruning(change);
    });
    sweep();
    return unmatched;
  } catch (const Error&) {
    for (auto& [id, element] : std::views::reverse(undo_)) exchange(id, std::move(element));
    throw;
  }
}

bool MemoryGraph::apply_to_nodes(const Change& change) {
  if (change.operation == GRAFT_CREATE) {
    create(edited(pattern(GRAFT_NODE, change.identity), change));
    return true;
  }
  Ids nodes = find(GRAFT_NODE, change.identity);
  if (change.operation == GRAFT_DELETE) {
    std::erase_if(nodes, [&](Id node) { return is_spared(node, change); });
    for (const Id node : nodes) delete_node(node, (change.flags & GRAFT_DETACH) != 0);
    return !nodes.empty();
  }
  if (nodes.empty() && change.operation != GRAFT_UPDATE) nodes = {create(pattern(GRAFT_NODE, change.identity))};
  for (const Id node : nodes) store(node, edited(elements_.at(node), change));
  return !nodes.empty();
}

bool MemoryGraph::apply_to_relationships(const Change& change) {
  const Ids from = resolve(change.ends[0]);
  if (from.empty()) return false;
  if ((change.flags & GRAFT_SWEEP_FROM) != 0) loose_.insert(loose_.end(), from.begin(), from.end());
  const Ids to = resolve(change.ends[1]);
  Ids found;
  if (change.operation == GRAFT_UPDATE || change.operation == GRAFT_DELETE) {
    found = relationships_between(change, from, to);
  } else {
    for (const Id start : from) {
      for (const Id end : to) {
        Ids here = change.operation == GRAFT_MERGE ? relationships_between(change, {start}, {end}) : Ids();
        if (here.empty()) {
          Element made = pattern(GRAFT_RELATIONSHIP, change.identity);
          made.from = start;
          made.to = end;
          here = {create(change.operation == GRAFT_CREATE ? edited(std::move(made), change) : std::move(made))};
        }
        found.insert(found.end(), here.begin(), here.end());
      }
    }
  }
  for (const Id relationship : found) {
    if (change.operation == GRAFT_DELETE) {
      if ((change.flags & GRAFT_SWEEP) != 0) loose_.push_back(elements_.at(relationship).to);
      store(relationship, {});
    } else {
      store(relationship, edited(elements_.at(relationship), change));
    }
  }
  return !found.empty();
}

// An open end is the one id -1.
MemoryGraph::Ids MemoryGraph::resolve(const End& end) {
  if (end.mode == GRAFT_END_ANY) return {-1};
  Ids nodes = end.mode == GRAFT_END_CREATE ? Ids() : find(GRAFT_NODE, end.node);
  if (nodes.empty() && end.mode != GRAFT_END_MATCH) nodes = {create(pattern(GRAFT_NODE, end.node))};
  return nodes;
}

MemoryGraph::Ids MemoryGraph::relationships_between(const Change& change, const Ids& from, const Ids& to) {
  Ids found;
  std::set<std::pair<Id, Id>> pairs;
  const auto consider = [&](Id id, Id start, Id end) {
    if (!matches(id, GRAFT_RELATIONSHIP, change.identity)) return;
    const Element& element = elements_.at(id);
    if (start < 0 ? is_spared(element.from, change) : element.from != start) return;
    if (end < 0 ? is_spared(element.to, change) : element.to != end) return;
    if ((change.flags & GRAFT_ONE_MATCH) != 0 && !pairs.emplace(element.from, element.to).second) {
      ++choices_;
    } else {
      found.push_back(id);
    }
  };
  for (const Id start : from) {
    for (const Id end : to) {
      watcher_(0);
      const Ids candidates =
          start < 0 && end < 0 ? find(GRAFT_RELATIONSHIP, change.identity)
                               : indexed(start < 0 || end < 0 ? end_hash(std::max(start, end)) : pair_hash(start, end));
      for (const Id id : candidates) consider(id, start, end);
    }
  }
  return found;
}

MemoryGraph::Element MemoryGraph::edited(Element element, const Change& change) {
  const Element identity = pattern(change.entity, change.identity);
  if (change.entity == GRAFT_NODE) {
    if ((change.flags & GRAFT_REPLACE_LABELS) != 0) element.labels = identity.labels;
    for (const Text label : removed_labels(change)) element.labels.erase(std::string(view(label)));
    for (const Text label : added_labels(change)) element.labels.emplace(view(label));
  }
  if ((change.flags & GRAFT_REPLACE_PROPERTIES) != 0) {
    element.properties = identity.properties;
    for (auto& [name, value] : element.properties) value = values_.arena().clone(value);
  }
  for (const auto& [name, value] : properties(change)) {
    if (is_null(value)) {
      element.properties.erase(std::string(view(name)));
    } else {
      element.properties[std::string(view(name))] = values_.arena().clone(value);
    }
  }
  return element;
}

void MemoryGraph::delete_node(Id id, bool detach) {
  for (const Id candidate : indexed(end_hash(id))) {
    const Element& element = elements_.at(candidate);
    if (element.from != id && element.to != id) continue;
    if (!detach) throw bad_record("the node still has relationships, and the delete does not detach them");
    store(candidate, {});
  }
  store(id, {});
}

void MemoryGraph::sweep() {
  const auto has_mark = [&](Id id) { return elements_.at(id).properties.contains(GRAFT_HELD); };
  while (!loose_.empty()) {
    const Id node = loose_.back();
    loose_.pop_back();
    if (!elements_.contains(node) || has_mark(node)) continue;
    Ids holding = indexed(end_hash(node));
    std::erase_if(holding, std::not_fn(has_mark));
    if (std::ranges::any_of(holding, [&](Id id) { return elements_.at(id).to == node; })) continue;
    for (const Id id : holding) loose_.push_back(elements_.at(id).to);
    delete_node(node, true);
  }
}

// The labels and properties that an identity asks for.
MemoryGraph::Element MemoryGraph::pattern(uint8_t entity, const Identity& identity) const {
  Element element{.entity = entity};
  if (entity == GRAFT_RELATIONSHIP || identity.by == GRAFT_BY_KEYS) {
    for (const Text label : labels(identity)) element.labels.emplace(view(label));
  }
  if (identity.by == GRAFT_BY_KEYS) {
    for (const auto& [name, value] : keys(identity)) element.properties[std::string(view(name))] = value;
  } else if (identity.by == GRAFT_BY_SOURCE_ID) {
    if (entity == GRAFT_NODE) element.labels.insert(target_.source_label);
    element.properties[target_.source_property] = id_value(identity);
  }
  return element;
}

bool MemoryGraph::matches(Id id, uint8_t entity, const Identity& identity) const {
  if (identity.by == GRAFT_BY_INTERNAL_ID && id_value(identity).as.integer != id) return false;
  if (identity.by == GRAFT_BY_ELEMENT_ID && view(identity.id) != std::to_string(id)) return false;
  return includes(elements_.at(id), pattern(entity, identity));
}

bool MemoryGraph::is_spared(Id node, const Change& change) const {
  return change.operation == GRAFT_DELETE &&
         std::ranges::any_of(spared(change), [&](const Identity& one) { return matches(node, GRAFT_NODE, one); });
}

MemoryGraph::Ids MemoryGraph::find(uint8_t entity, const Identity& identity) const {
  Ids found = find(pattern(entity, identity));
  if (is_targets_id(identity.by)) std::erase_if(found, [&](Id id) { return !matches(id, entity, identity); });
  return found;
}

MemoryGraph::Ids MemoryGraph::find(const Element& wanted) const {
  Ids found;
  if (wanted.properties.empty()) {
    found = std::ranges::to<Ids>(std::views::keys(elements_));
  } else {
    const auto& [name, value] = *wanted.properties.begin();
    found = indexed(property_hash(name, value));
  }
  std::erase_if(found, [&](Id id) { return !includes(elements_.at(id), wanted); });
  return found;
}

MemoryGraph::Ids MemoryGraph::indexed(uint64_t hash) const {
  Ids found;
  for (auto entry = index_.lower_bound({hash, 0}); entry != index_.end() && entry->first == hash; ++entry) {
    found.push_back(entry->second);
  }
  return found;
}

MemoryGraph::Id MemoryGraph::create(Element element) {
  for (auto& [name, value] : element.properties) value = values_.arena().clone(value);
  store(next_id_, std::move(element));
  return next_id_++;
}

void MemoryGraph::store(Id id, std::optional<Element> element) {
  const bool exists = element.has_value();
  watcher_(exists ? overhead_bytes(*element) + values_.bytes() - std::exchange(watched_bytes_, values_.bytes()) : 0);
  undo_.emplace_back(id, exchange(id, std::move(element)));
  if (exists) check_constraints(elements_.at(id));
}

std::optional<MemoryGraph::Element> MemoryGraph::exchange(Id id, std::optional<Element> element) {
  std::optional<Element> before;
  if (auto entry = elements_.extract(id)) {
    for (const uint64_t hash : hashes(entry.mapped())) index_.erase({hash, id});
    before = std::move(entry.mapped());
  }
  if (element) {
    for (const uint64_t hash : hashes(*element)) index_.emplace(hash, id);
    elements_.emplace(id, *std::move(element));
  }
  return before;
}

void MemoryGraph::check_constraints(const Element& element) const {
  for (const Constraint& constraint : target_.constraints) {
    if (!constraint.is_unique || constraint.entity != element.entity || !element.labels.contains(constraint.label)) {
      continue;
    }
    Element key{.entity = element.entity, .labels = {constraint.label}};
    for (const std::string& name : constraint.properties) {
      if (const auto found = element.properties.find(name); found != element.properties.end()) {
        key.properties.insert(*found);
      }
    }
    if (key.properties.size() == constraint.properties.size() && find(key).size() > 1) {
      throw bad_record(fmt::format("a constraint allows only one {}", describe(key)));
    }
  }
}

std::vector<MemoryGraph::Labels> MemoryGraph::labels_of(const Identity& identity) const {
  std::vector<Labels> all;
  for (const Id node : find(GRAFT_NODE, identity)) all.push_back(elements_.at(node).labels);
  return all;
}

std::span<const Change> MemoryGraph::as_creates(Arena arena) const {
  const auto identity = [&](Id id, std::span<const Text> labels = {}) {
    return by_id(GRAFT_BY_ELEMENT_ID, arena.copy(std::string_view(std::to_string(id))), labels);
  };
  ArenaVector<Change> all(arena, elements_.size());
  for (const auto& [id, element] : elements_) {
    ArenaVector<Text> labels(arena, element.labels.size());
    for (const std::string& label : element.labels) labels.push_back(arena.copy(text(label)));
    ArenaVector<Member> properties(arena, element.properties.size());
    for (const auto& [name, value] : element.properties) properties.push_back({arena.copy(text(name)), value});
    Change& change = all.push_back(node_change(GRAFT_CREATE, identity(id, labels.span())));
    if (element.entity == GRAFT_RELATIONSHIP) {
      change = relationship_change(
          GRAFT_CREATE, change.identity,
          arena.array<End>({{GRAFT_END_MATCH, identity(element.from)}, {GRAFT_END_MATCH, identity(element.to)}}));
    }
    set_properties(change, properties.span());
  }
  std::ranges::stable_partition(all.span(), [](const Change& change) { return change.entity == GRAFT_NODE; });
  return all.span();
}

std::vector<std::string> MemoryGraph::render() const {
  std::vector<std::string> nodes;
  std::vector<std::string> relationships;
  for (const auto& [id, element] : elements_) {
    if (element.entity == GRAFT_NODE) {
      nodes.push_back("(" + describe(element) + ")");
    } else {
      relationships.push_back(fmt::format("({})-[{}]->({})", describe(elements_.at(element.from)), describe(element),
                                          describe(elements_.at(element.to))));
    }
  }
  std::ranges::sort(nodes);
  std::ranges::sort(relationships);
  nodes.insert(nodes.end(), relationships.begin(), relationships.end());
  return nodes;
}

}  // namespace graft::graph
