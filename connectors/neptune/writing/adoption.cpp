// The part of an excerpt that finds the bulk-loaded edge which a relationship's first event is about.
#include <fmt/format.h>

#include "connectors/graph/hints.hpp"
#include "connectors/graph/values.hpp"
#include "excerpt.hpp"

namespace graft::neptune {
namespace {

bool have_same_properties(const Element* one, const Element* other) {
  return std::ranges::equal(one->properties, other->properties, [](const Member& left, const Member& right) {
    return view(left.name) == view(right.name) && graph::same_key(left.value, right.value);
  });
}

std::string edges_of(const MappedChange& change) {
  return fmt::format("{:.100} from {:.200} to {:.200}", change.type(), change.nodes[0].id, change.nodes[1].id);
}

}  // namespace

Excerpt::Edge* Excerpt::bulk_loaded_twin(const MappedChange& change) {
  const auto has = [&](uint16_t flag) { return (change.given->flags & flag) != 0; };
  if (!rule_.continues_bulk_load || change.given->identity.by != GRAFT_BY_SOURCE_ID || change.nodes[0].id.empty() ||
      change.nodes[1].id.empty() || (has(graph::hint::is_new) && !has(graph::hint::may_be_exported))) {
    return nullptr;
  }
  std::vector<Edge*> twins = matches(change, false);
  std::erase_if(twins, [](const Edge* edge) { return !is_random_id(edge->id); });
  if (twins.empty()) return nullptr;
  if (!rule_.has_parallel_edges) return twins[0];
  if (has(graph::hint::may_be_exported)) return twin_by_keys(change, twins);
  if (!has(graph::hint::lacks_snapshot)) {
    // Every relationship gets an event of its own, so it does no harm if one takes another's edge.
    return has(GRAFT_REPLACE_PROPERTIES) ? twins[0] : nearest(twins, change.properties)[0];
  }
  twins = nearest(twins, change.earlier);
  if (std::ranges::all_of(twins, std::bind_front(have_same_properties, twins[0]))) return twins[0];
  throw bad_record(fmt::format(
      "cannot tell which of the loaded edges {} the change is about, as none has just its earlier properties. Give "
      "the right one the id {:.200}",
      edges_of(change), change.edge_id));
}

bool Excerpt::agrees(const Edge& edge, std::span<const Member> properties, std::string_view name) const {
  const auto loaded = [&](std::span<const Member> all) { return as_loaded(get(make_map(all), name), values_, arena_); };
  return graph::identical(loaded(edge.properties), loaded(properties));
}

// The export may show the relationship in a later state, or not at all, so only keys can tell.
Excerpt::Edge* Excerpt::twin_by_keys(const MappedChange& change, std::span<Edge* const> twins) const {
  const auto keys = rule_.keys.find(change.type());
  const auto known = change.earlier.empty() ? change.properties : change.earlier;
  if (keys == rule_.keys.end() || known.empty()) {
    throw bad_record(fmt::format(
        "cannot tell whether the relationship is a loaded edge {} or a parallel one: the stream has no snapshot, and "
        "the event may be older than the export. Say when that ran in decoder.export.period. For events of that time, "
        "name what tells such relationships apart in sink.keys.{:.100}, or set sink.bulk.parallel.edges=false if the "
        "source has no parallel ones",
        edges_of(change), change.type()));
  }
  const auto found = std::ranges::find_if(twins, [&](const Edge* edge) {
    return std::ranges::all_of(keys->second, [&](std::string_view name) { return agrees(*edge, known, name); });
  });
  return found == twins.end() ? nullptr : *found;
}

// Those that differ least from the properties.
std::vector<Excerpt::Edge*> Excerpt::nearest(std::span<Edge* const> edges, std::span<const Member> properties) const {
  std::map<ptrdiff_t, std::vector<Edge*>> by_distance;
  for (Edge* edge : edges) {
    const auto differs = [&](const Member& each) { return !agrees(*edge, properties, view(each.name)); };
    by_distance[std::ranges::count_if(properties, differs) + std::ranges::count_if(edge->properties, differs)]
        .push_back(edge);
  }
  return by_distance.begin()->second;
}

}  // namespace graft::neptune
