#include "excerpt.hpp"

#include <fmt/format.h>

#include "connectors/graph/name_sets.hpp"
#include "connectors/graph/pruning.hpp"
#include "connectors/graph/values.hpp"
#include "edits.hpp"
#include "graft/abi_sweep.h"

namespace graft::neptune {
namespace {

constexpr auto name_of = [](const Member& each) { return view(each.name); };
constexpr auto label_name = [](Text label) { return view(label); };

template <class T>
void drop_repeats(std::vector<T>& all) {
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
}

std::span<const Text> as_texts(const graph::NameSet& names, Arena arena) {
  const auto texts = arena.allocate<Text>(names.size());
  std::ranges::transform(names, texts.begin(), text);
  return texts;
}

// By name. Of several members of one name the last stays.
std::span<Member> sorted_last(std::span<Member> members) {
  const auto is_ordered = [](const Member& left, const Member& right) { return view(left.name) < view(right.name); };
  if (std::ranges::adjacent_find(members, std::not_fn(is_ordered)) == members.end()) return members;
  std::ranges::reverse(members);
  std::ranges::stable_sort(members, is_ordered);
  return members.first(members.size() - std::ranges::unique(members, {}, name_of).size());
}

bool has_keys(const Element& edge, std::span<const Member> keys) {
  return std::ranges::all_of(keys, [&](const Member& key) {
    const Value* value = find(edge.properties, view(key.name));
    return value != nullptr && graph::same_key(*value, key.value);
  });
}

}  // namespace

// Edges are sought by their ends only once those are known to exist.
void Excerpt::load(Call call, Store& store, std::span<const MappedChange> changes, KnownNamings& known) {
  namings_.load(call, store, changes, known);
  Lookups named;
  std::vector<std::string_view> sweepers;  // all of whose edges are read
  for (const MappedChange& change : changes) {
    for (const MappedNode& node : change.nodes) {
      if (!node.id.empty()) named.vertices.push_back(node.id);
    }
    if ((change.given->flags & GRAFT_SWEEP) != 0) sweepers.push_back(change.nodes[0].id);
    if (!change.edge_id.empty()) named.edges.push_back(change.edge_id);
  }
  drop_repeats(named.vertices);
  drop_repeats(named.edges);
  drop_repeats(sweepers);
  vertices_.reserve(named.vertices.size());
  learn(store.read(call, named, arena_));

  Lookups nearby;
  const auto seek = [&](const Between& between) {
    const auto is_there = [&](std::string_view id) { return id.empty() || vertices_[id].exists; };
    if (is_there(between.from) && is_there(between.to)) nearby.between.push_back(between);
  };
  for (const MappedChange& change : changes) {
    const auto& [from, to] = change.nodes;
    if (change.given->entity == GRAFT_NODE) {
      if (change.given->operation != GRAFT_DELETE || (change.given->flags & GRAFT_DETACH) != 0) continue;
      seek({"", from.id, ""});
      seek({"", "", from.id});
    } else if (std::ranges::binary_search(sweepers, from.id)) {
      seek({"", from.id, ""});
    } else if (change.edge_id.empty() ||
               (rule_.continues_bulk_load && !edges_.contains(change.edge_id) && !from.id.empty() && !to.id.empty())) {
      seek({change.type(), from.id, to.id});
    }
  }
  drop_repeats(nearby.between);
  if (!nearby.between.empty()) learn(store.read(call, nearby, arena_));
  if (!sweepers.empty()) load_loose(call, store, changes);
}

void Excerpt::learn(const std::vector<Element>& elements) {
  for (Element element : elements) {
    element.properties = sorted_last(arena_.copy(element.properties));
    if (element.from.empty()) {
      Vertex& vertex = vertices_[element.id];
      vertex.exists = true;
      vertex.labels = as_texts(split_labels(element.label), arena_);
      vertex.properties = element.properties;
    } else if (!edges_.contains(element.id)) {
      place(element);
    }
  }
}

Excerpt::Edge& Excerpt::place(const Element& edge) {
  Edge& placed = edges_[edge.id] = {edge, true};
  vertices_[edge.from].edges.push_back(&placed);
  vertices_[edge.to].edges.push_back(&placed);
  return placed;
}

Excerpt::Outcome Excerpt::apply(std::span<const MappedChange> changes, const Origin& origin) {
  origin_ = origin;
  ++record_number_;
  for (change_number_ = 0; change_number_ < changes.size(); ++change_number_) {
    const MappedChange& change = changes[change_number_];
    const bool has_matched = change.given->entity == GRAFT_NODE ? apply_to_vertex(change) : apply_to_edges(change);
    if (!has_matched && !graph::is_pruning(*change.given)) outcome_.unmatched.push_back(&change);
    if ((change.given->flags & GRAFT_SWEEP_FROM) != 0) loose_.push_back(change.nodes[0].id);
  }
  sweep();
  return std::exchange(outcome_, {});
}

// Gives what has to be written, in which a null removes a property that is there.
std::span<const Member> Excerpt::overwrite(std::span<const Member>& held, std::span<const Member> keys,
                                           const MappedChange* change, bool is_new) const {
  const bool replaces = change != nullptr && (change->given->flags & GRAFT_REPLACE_PROPERTIES) != 0;
  const auto given = change != nullptr ? change->properties : std::span<const Member>();
  ArenaVector<Member> all(arena_, held.size() + keys.size() + given.size());
  for (const Member& each : replaces || is_new ? held : std::span<const Member>()) {
    all.push_back({each.name, replaces ? null_value : each.value});
  }
  for (const Member& each : replaces || is_new ? keys : std::span<const Member>()) all.push_back(each);
  for (const Member& each : given) all.push_back(each);
  std::span<Member> written = sorted_last(all.span());
  const auto is_idle = [&](const Member& each) {
    return is_null(each.value) && (is_new || !std::ranges::binary_search(held, view(each.name), {}, name_of));
  };
  written = written.first(written.size() - std::ranges::remove_if(written, is_idle).size());
  if (is_new) return held = written;

  const auto merged = arena_.allocate<Member>(written.size() + held.size());
  const auto end = std::ranges::set_union(written, held, merged.begin(), {}, name_of, name_of).out;
  held = {merged.begin(), std::remove_if(merged.begin(), end, [](const Member& each) { return is_null(each.value); })};
  return written;
}

// Whether the vertex is there. If it is not, a merge or create is free to make it.
bool Excerpt::finds(const MappedNode& node) {
  namings_.check(node);
  const Vertex& vertex = vertices_[node.id];
  if (!vertex.exists) return false;
  if (node.mode == GRAFT_END_CREATE && !origin_.may_repeat) {
    throw bad_record(fmt::format("cannot create the node {:.200}: that id is in use. Send a merge", node.id));
  }
  for (const Text label : node.matches_labels ? node.labels : std::span<const Text>()) {
    if (std::ranges::binary_search(vertex.labels, view(label), {}, label_name)) continue;
    if (node.mode == GRAFT_END_MATCH) return false;
    throw bad_record(fmt::format("cannot make a node with the label {:.100}: its id {:.200} belongs to one without it",
                                 view(label), node.id));
  }
  return true;
}

bool Excerpt::apply_to_vertex(const MappedChange& change) {
  const MappedNode& node = change.nodes[0];
  if (!finds(node) && node.mode == GRAFT_END_MATCH) return false;
  if (change.given->operation == GRAFT_DELETE) {
    drop_vertex(node.id, (change.given->flags & GRAFT_DETACH) != 0);
  } else {
    put_vertex(node, &change);
  }
  return true;
}

std::span<const Text> Excerpt::labels_after(const Vertex& vertex, const MappedNode& node, const Change* change) const {
  const bool replaces = change != nullptr && (change->flags & GRAFT_REPLACE_LABELS) != 0;
  const bool edits = change != nullptr && (replaces || change->added_label_count + change->removed_label_count > 0);
  if (!edits && (vertex.exists || node.labels.size() == 1)) return vertex.exists ? vertex.labels : node.labels;

  graph::NameSet labels;
  if (vertex.exists && !replaces) labels = graph::without(graph::name_set(vertex.labels), {no_label});
  if (node.matches_labels || (!vertex.exists && !replaces))
    labels = graph::joined(labels, graph::name_set(node.labels));
  if (edits) {
    labels = graph::joined(graph::without(labels, graph::name_set(removed_labels(*change))),
                           graph::name_set(added_labels(*change)));
  }
  if (labels.empty()) labels = {no_label};
  return as_texts(labels, arena_);
}

// Without a change, it only makes the vertex.
void Excerpt::put_vertex(const MappedNode& node, const MappedChange* change) {
  Vertex& vertex = vertices_[node.id];
  const bool is_new = !vertex.exists;
  const auto labels = labels_after(vertex, node, change != nullptr ? change->given : nullptr);
  Edit edit = vertex_edit(is_new ? GRAFT_MERGE : GRAFT_UPDATE, node.id,
                          overwrite(vertex.properties, node.keys, change, is_new), arena_);
  edit.labels_before = vertex.labels;
  if (is_new) {
    namings_.note_new_vertex(node);
    set_added_labels(edit.change, labels);
  } else if (!std::ranges::equal(labels, vertex.labels, {}, label_name, label_name)) {
    set_added_labels(edit.change, labels);
    set_removed_labels(edit.change,
                       as_texts(graph::without(graph::name_set(vertex.labels), graph::name_set(labels)), arena_));
  }
  vertex.exists = true;
  vertex.labels = labels;
  if (edit.change.property_count + edit.change.added_label_count > 0) edits_.push_back(edit);
}

void Excerpt::drop_vertex(std::string_view id, bool detaches) {
  Vertex& vertex = vertices_[id];
  for (Edge* edge : vertex.edges) {
    if (!edge->exists || (edge->from != id && edge->to != id)) continue;
    if (!detaches) throw bad_record("the node still has relationships, and the delete does not detach them");
    edge->exists = false;
    edge->dropped_by = record_number_;
  }
  vertex = {};
  edits_.push_back(vertex_edit(GRAFT_DELETE, id, {}, arena_));
}

std::vector<Excerpt::Edge*> Excerpt::matches(const MappedChange& change, bool by_id) {
  const std::string_view from = change.nodes[0].id;
  const std::string_view to = change.nodes[1].id;
  const auto fits = [&](std::string_view wanted, std::string_view end) {
    return wanted.empty() ? !std::ranges::binary_search(change.spared, end) : wanted == end;
  };
  std::vector<Edge*> found;
  const auto consider = [&](Edge* edge) {
    if (edge->exists && fits(from, edge->from) && fits(to, edge->to) &&
        (change.type().empty() || change.type() == edge->label) && has_keys(*edge, change.edge_keys)) {
      found.push_back(edge);
    }
  };
  if (by_id) {
    if (const auto known = edges_.find(change.edge_id); known != edges_.end()) consider(&known->second);
    return found;
  }
  const bool starts_at_from =
      to.empty() || (!from.empty() && vertices_[from].edges.size() < vertices_[to].edges.size());
  std::ranges::for_each(vertices_[starts_at_from ? from : to].edges, consider);

  // Sorted, so that which one is changed does not depend on where a batch ends.
  std::ranges::sort(found, {}, [](const Edge* edge) { return std::tie(edge->from, edge->to, edge->id); });
  const bool wants_one = (change.given->flags & GRAFT_ONE_MATCH) != 0;
  const auto repeats = std::ranges::unique(found, [&](const Edge* one, const Edge* other) {
    return one == other || (wants_one && one->from == other->from && one->to == other->to);
  });
  found.erase(repeats.begin(), repeats.end());
  return found;
}

bool Excerpt::apply_to_edges(const MappedChange& change) {
  for (const MappedNode& end : change.nodes) {
    if (end.mode == GRAFT_END_ANY || finds(end)) continue;
    if (end.mode == GRAFT_END_MATCH) return false;
    put_vertex(end, nullptr);
  }
  const uint8_t operation = change.given->operation;
  const auto found = operation == GRAFT_CREATE ? std::vector<Edge*>() : matches(change, !change.edge_id.empty());
  for (Edge* edge : found) {
    if (operation == GRAFT_DELETE) {
      if ((change.given->flags & GRAFT_SWEEP) != 0) loose_.push_back(edge->to);
      drop_edge(*edge, true);
      continue;
    }
    Element edited = *edge;
    edited.properties = overwrite(edge->properties, change.edge_keys, &change, false);
    if (!edited.properties.empty()) edits_.push_back(edge_edit(GRAFT_UPDATE, edited, arena_));
  }
  if (!found.empty()) return true;

  Edge* twin = bulk_loaded_twin(change);
  if (twin == nullptr && operation != GRAFT_CREATE && operation != GRAFT_MERGE) return false;
  if (twin != nullptr) {
    drop_edge(*twin, true);
    ++outcome_.adopted_edges;
  }
  if (operation != GRAFT_DELETE) add_edge(change, twin != nullptr ? twin->properties : std::span<const Member>());
  return true;
}

std::string_view Excerpt::new_edge_id(const MappedChange& change) {
  if (!change.edge_id.empty()) return change.edge_id;
  const Identity& identity = change.given->identity;
  const auto& [from, to] = change.nodes;
  std::string id = derived_edge_id(from.id, identity.labels[0], keys(identity), to.id);
  const auto is_taken = [&] { return edges_.contains(id) && edges_.at(id).exists; };
  if (change.given->operation == GRAFT_CREATE || is_taken()) {
    id += fmt::format("@{}:{}:{}:{}", origin_.topic, origin_.partition, origin_.offset, change_number_);
    // An operator has set the offsets back, or has made the topic anew.
    while (!origin_.may_repeat && is_taken()) id += '+';
  }
  return arena_.copy(std::string_view(id));
}

void Excerpt::add_edge(const MappedChange& change, std::span<const Member> inherited) {
  Element edge{new_edge_id(change), change.type(), change.nodes[0].id, change.nodes[1].id, inherited};
  // A source uses ids again. The planner keeps a delete without a type in its place among all other edges.
  if (const auto former = edges_.find(edge.id); former != edges_.end()) drop_edge(former->second, false);
  overwrite(edge.properties, change.edge_keys, &change, true);
  edits_.push_back(edge_edit(GRAFT_MERGE, place(edge), arena_));
}

void Excerpt::drop_edge(Edge& edge, bool names_type) {
  if (std::exchange(edge.exists, false)) edge.dropped_by = record_number_;
  edits_.push_back(edge_edit(GRAFT_DELETE, {edge.id, names_type ? edge.label : "", edge.from, edge.to}, arena_));
  edits_.back().frees_id = !names_type && edge.dropped_by == record_number_;
}

}  // namespace graft::neptune
