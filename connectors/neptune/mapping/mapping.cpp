#include "mapping.hpp"

#include <fmt/format.h>

#include "connectors/graph/validity.hpp"
#include "connectors/graph/values.hpp"

namespace graft::neptune {
namespace {

bool has_label(std::span<const Text> labels, Text label) {
  return std::ranges::any_of(labels, [&](Text each) { return view(each) == view(label); });
}

void refuse_new_id(const Change& change, const VertexName& name) {
  const auto refusal = [&](std::string_view fault, Text part) {
    return bad_record(fmt::format("the change {} {}, which is part of the id {:.200}, and an id cannot change", fault,
                                  view(part), name.id));
  };
  for (const Member& key : name.keys) {
    const Value* written = find(properties(change), view(key.name));
    if (written == nullptr || graph::same_key(*written, key.value)) continue;
    throw bad_record(
        fmt::format("{}. Delete the node and make a new one, as decoder.key.changes=recreate does for Debezium",
                    refusal("rewrites the key", key.name).what()));
  }
  for (const Text label : removed_labels(change)) {
    if (has_label(name.labels, label) && !has_label(added_labels(change), label)) {
      throw refusal("removes the label", label);
    }
  }
}

// Whether `first` gives its node the labels and keys by which `next` goes on to name it.
bool hands_over(const Change& first, const Change& next) {
  if (first.entity != GRAFT_NODE || next.entity != GRAFT_NODE || first.operation != GRAFT_UPDATE ||
      next.identity.key_count == 0) {
    return false;
  }
  const auto is_there = [&](Text label) {
    return has_label(labels(first.identity), label) || has_label(added_labels(first), label);
  };
  return std::ranges::all_of(labels(next.identity), is_there) &&
         std::ranges::all_of(keys(next.identity), [&](const Member& key) {
           const Value* written = find(properties(first), view(key.name));
           return written != nullptr && graph::same_key(*written, key.value);
         });
}

uint64_t naming_of(std::span<const Text> labels, std::span<const Member> keys) {
  const std::hash<std::string_view> hash;
  uint64_t sum = 0;
  for (const Text label : labels) sum += hash(view(label));
  for (const Member& key : keys) sum += graph::mix(1, hash(view(key.name)));
  return sum | 1U;
}

class Mapper {
 public:
  Mapper(const Mapping& mapping, Arena arena, Losses& losses) : mapping_(mapping), arena_(arena), losses_(losses) {}

  MappedChange map(const Change& change) const {
    graph::check_change(change);
    for (const Text label : added_labels(change)) check_label(view(label), GRAFT_NODE);
    MappedChange mapped{.given = &change, .properties = stored(properties(change), change.entity)};
    change.entity == GRAFT_NODE ? map_vertex(change, mapped) : map_edge(change, mapped);
    return mapped;
  }

 private:
  std::span<const Member> stored(std::span<const Member> members, uint8_t entity) const {
    return stored_properties(members, entity, mapping_.values, arena_, losses_);
  }

  MappedNode node(const Identity& identity, const VertexName& name, uint32_t mode) const {
    for (const Text label : labels(identity)) check_label(view(label), GRAFT_NODE);
    const bool is_by_keys = identity.by == GRAFT_BY_KEYS;
    return {name.id,          mode,
            labels(identity), stored(keys(identity), GRAFT_NODE),
            is_by_keys,       is_by_keys ? naming_of(labels(identity), name.keys) : 0};
  }

  void map_vertex(const Change& change, MappedChange& mapped) const {
    if (change.spared_count > 0) throw bad_record("a delete of several nodes has no id to go by");
    const bool is_create = change.operation == GRAFT_CREATE;
    const VertexName name =
        vertex_name(change.identity, is_create ? properties(change) : std::span<const Member>(), mapping_.ids, arena_);
    refuse_new_id(change, name);
    const uint32_t mode = change.operation == GRAFT_MERGE ? GRAFT_END_MERGE : GRAFT_END_MATCH;
    mapped.nodes[0] = node(change.identity, name, is_create ? uint32_t{GRAFT_END_CREATE} : mode);
  }

  void map_edge(const Change& change, MappedChange& mapped) const {
    check_label(mapped.type(), GRAFT_RELATIONSHIP);
    for (size_t side = 0; side < 2; ++side) {
      const auto& [mode, identity] = change.ends[side];
      if (mode != GRAFT_END_ANY)
        mapped.nodes[side] = node(identity, vertex_name(identity, {}, mapping_.ids, arena_), mode);
    }
    if (change.identity.by != GRAFT_BY_KEYS) {
      mapped.edge_id = given_id(GRAFT_RELATIONSHIP, change.identity, mapping_.ids);
      Losses uncounted{};
      mapped.earlier = stored_properties(keys(change.identity), GRAFT_RELATIONSHIP, mapping_.values, arena_, uncounted);
    } else if (mapped.nodes[0].id.empty() && mapped.nodes[1].id.empty()) {
      throw bad_record("a relationship without an id can be found only from one of its ends");
    } else {
      mapped.edge_keys = stored(keys(change.identity), GRAFT_RELATIONSHIP);
    }
    const auto kept = arena_.allocate<std::string_view>(change.operation == GRAFT_DELETE ? change.spared_count : 0);
    for (size_t index = 0; index < kept.size(); ++index) {
      kept[index] = vertex_name(change.spared[index], {}, mapping_.ids, arena_).id;
    }
    std::ranges::sort(kept);
    mapped.spared = kept;
  }

  const Mapping& mapping_;
  Arena arena_;
  Losses& losses_;
};

}  // namespace

Options Mapping::options() {
  return {
      Option::list("keys.*", "The properties that identify the nodes of the label *, and so make their ids."),
      Option::boolean("ids.mixed",
                      "Whether a label may be named by different keys, or with different further labels. Each way "
                      "then names vertices of its own.")
          .fallback("false"),
      Option::text("bulk.load", "The tool that loaded the graph which this connector continues.")
          .choices("none,neo4j-to-neptune")
          .fallback("none"),
      Option::boolean("bulk.parallel.edges",
                      "Whether that graph's source may have relationships of one type between the same nodes.")
          .fallback("true"),
  };
}

Mapping::Mapping(const Settings& settings, ValueRule rule) : values(rule) {
  constexpr std::string_view prefix = "keys.";
  ids.continues_bulk_load = settings.text("bulk.load") == "neo4j-to-neptune";
  ids.has_parallel_edges = settings.boolean("bulk.parallel.edges");
  ids.allows_mixed_forms = settings.boolean("ids.mixed");
  for (const Setting& setting : settings.all()) {
    const std::string_view key = view(setting.key);
    if (!key.starts_with(prefix)) continue;
    const std::vector<std::string_view> names = settings.list(key);
    if (names.empty() || std::ranges::contains(names, "")) settings.complain(key, "must name one or more properties");
    ids.keys[std::string(key.substr(prefix.size()))].assign(names.begin(), names.end());
  }
}

std::span<const MappedChange> Mapping::map(std::span<const Change> changes, Arena arena, Losses& losses) const {
  const auto mapped = arena.allocate<MappedChange>(changes.size());
  for (size_t index = 0; index < changes.size(); ++index) {
    mapped[index] = Mapper(*this, arena, losses).map(changes[index]);
    if (index == 0 || !hands_over(changes[index - 1], changes[index])) continue;
    const std::string_view before = mapped[index - 1].nodes[0].id;
    if (before != mapped[index].nodes[0].id) {
      throw bad_record(
          fmt::format("the record moves the node {:.200} to another key, and an id cannot change", before));
    }
  }
  return mapped;
}

}  // namespace graft::neptune
