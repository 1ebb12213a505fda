// The part of an excerpt that deletes vertices which nothing holds. See abi_sweep.h.
#include <bit>
#include <boost/unordered/unordered_flat_set.hpp>

#include "excerpt.hpp"
#include "graft/abi_sweep.h"

namespace graft::neptune {
namespace {

bool has_mark(std::span<const Member> properties) { return find(properties, GRAFT_HELD) != nullptr; }

}  // namespace

// Reads what the changes may let go of, level by level, and then enough of their holders to tell if one would remain.
void Excerpt::load_loose(Call call, Store& store, std::span<const MappedChange> changes) {
  boost::unordered_node_map<std::string_view, std::vector<std::string_view>> will_hold;
  for (const MappedChange& change : changes) {
    if (change.given->operation != GRAFT_DELETE && has_mark(change.edge_keys)) {
      will_hold[change.nodes[0].id].push_back(change.nodes[1].id);
    }
  }
  boost::unordered_flat_set<std::string_view> loose;
  std::vector<std::string_view> level;
  const auto let_go = [&](std::string_view id) {
    if (loose.insert(id).second) level.push_back(id);
  };
  const auto let_go_below = [&](std::string_view from, std::span<const std::string_view> spared) {
    const auto unless_spared = [&](std::string_view id) {
      if (!std::ranges::binary_search(spared, id)) let_go(id);
    };
    for (const Edge* edge : vertices_[from].edges) {
      if (edge->from == from && has_mark(edge->properties)) unless_spared(edge->to);
    }
    std::ranges::for_each(will_hold[from], unless_spared);
  };
  for (const MappedChange& change : changes) {
    if ((change.given->flags & GRAFT_SWEEP) != 0) let_go_below(change.nodes[0].id, change.spared);
    if ((change.given->flags & GRAFT_SWEEP_FROM) != 0) let_go(change.nodes[0].id);
  }
  while (!level.empty()) {
    Lookups next{.vertices = std::exchange(level, {})};
    for (const std::string_view id : next.vertices) next.between.push_back({"", id, ""});
    learn(store.read(call, next, arena_));
    for (const std::string_view id : next.vertices) {
      if (!has_mark(vertices_[id].properties)) let_go_below(id, {});
    }
  }

  // Only known edges can be dropped, so one more than those is enough, however many documents refer to a stub.
  Lookups sample;
  for (const std::string_view id : loose) {
    const Vertex& vertex = vertices_[id];
    if (vertex.exists) sample.holders[std::bit_ceil(vertex.edges.size() + 1)].push_back(id);
  }
  if (!sample.holders.empty()) learn(store.read(call, sample, arena_));
}

void Excerpt::sweep() {
  while (!loose_.empty()) {
    const std::string_view id = loose_.back();
    loose_.pop_back();
    const Vertex& vertex = vertices_[id];
    const auto holds = [](const Edge* edge) { return edge->exists && has_mark(edge->properties); };
    const auto holds_it = [&](const Edge* edge) { return holds(edge) && edge->to == id; };
    if (!vertex.exists || has_mark(vertex.properties) || std::ranges::any_of(vertex.edges, holds_it)) continue;
    for (const Edge* edge : vertex.edges) {
      if (holds(edge)) loose_.push_back(edge->to);
    }
    drop_vertex(id, true);
  }
}

}  // namespace graft::neptune
