// Events of the Neo4j Streams plugin.
#include <fmt/format.h>

#include <cmath>

#include "connectors/values/named_types.hpp"
#include "event.hpp"
#include "graft/outputs.hpp"
#include "plugins/support/json.hpp"

namespace graft::neo4j {
namespace {

struct ReferenceSystem {
  std::string_view name;
  int32_t srid;
  int32_t dimensions;
  std::array<std::string_view, 3> axes;
};

constexpr std::array<ReferenceSystem, 4> reference_systems{{
    {"cartesian", 7203, 2, {"x", "y", "z"}},
    {"cartesian-3d", 9157, 3, {"x", "y", "z"}},
    {"wgs-84", 4326, 2, {"longitude", "latitude", "height"}},
    {"wgs-84-3d", 4979, 3, {"longitude", "latitude", "height"}},
}};

bool is_map(const Value& value) { return value.kind == GRAFT_MAP; }

// Plugins before 4.1.5 give a flat point a null third axis, and swap the other two. A struct has every field anyway.
bool shows_age(const Value& value) {
  if (value.kind == GRAFT_LIST) return std::ranges::any_of(items(value), shows_age);
  const Value* height = find(value, "height");
  const Value* third = height != nullptr ? height : find(value, "z");
  const bool pads = third != nullptr && is_null(*third) && value.schema == nullptr;
  const bool is_padded_both_ways = height != nullptr && find(value, "z") != nullptr;
  return (pads && !is_padded_both_ways) || std::abs(as_float(get(value, "latitude")).value_or(0)) > 90;
}

// The kind of a Java type that JSON carries as a string, else GRAFT_NULL.
uint32_t kind_in_text(std::string_view java_type) {
  if (java_type == "String" || java_type == "Long") return GRAFT_NULL;
  if (java_type == "byte[]") return GRAFT_BYTES;
  if (java_type.ends_with("[]")) java_type.remove_suffix(2);
  if (java_type == "Double" || java_type == "double" || java_type == "Float" || java_type == "float")
    return GRAFT_FLOAT;
  return java_type == "DurationValue" ? uint32_t{GRAFT_DURATION} : temporal_kind(java_type);
}

struct Constraint {
  Text label;
  std::span<const Text> properties;
};

class StreamsReader {
 public:
  StreamsReader(const Field& message, const EventOptions& options, Arena arena)
      : message_(message),
        payload_(message["payload"]),
        options_(options),
        arena_(arena),
        declared_types_(get(get(message.value(), "schema"), "properties")),
        types_(members(declared_types_), arena) {}

  Event read() {
    Event event;
    event.operation = event_operation(message_["meta"]["operation"].one_of({"created", "updated", "deleted"}));
    event.entity = static_cast<uint8_t>(payload_["type"].one_of({"node", "relationship"}));
    event.id = id(payload_["id"]);
    if (options_.needs_keys) read_constraints();

    const bool is_delete = event.operation == GRAFT_DELETE;
    if (const Field before = payload_["before"];
        event.operation != GRAFT_CREATE && has_state(before, is_delete && options_.needs_keys)) {
      event.before = state(before, event.entity, false);
    }
    if (const Field after = payload_["after"]; !is_delete && has_state(after, true)) {
      event.after = state(after, event.entity, true);
    }
    if (event.entity == GRAFT_RELATIONSHIP) {
      event.type = arena_.array({text(payload_["label"].text())});
      event.ends = {end(payload_["start"]), end(payload_["end"])};
    }
    return event;
  }

 private:
  std::string_view id(const Field& field) const {
    if (field.value().kind != GRAFT_INT) return field.text();
    return arena_.copy(fmt::format_int(field.value().as.integer).c_str());
  }

  void read_constraints() {
    const Field schema = message_["schema"];
    if (schema.is_null()) return;
    const Field list = schema["constraints"];
    ArenaVector<Constraint> unique(arena_, list.short_list().size());
    for (const Value& each : list.short_list()) {
      const Field constraint = list.item(each);
      const std::string_view type = constraint["type"].text();
      if (type != "UNIQUE" && type != "NODE_KEY") continue;
      const auto properties = constraint["properties"].names(arena_);
      if (!properties.empty()) unique.push_back({text(constraint["label"].text()), properties});
    }
    constraints_ = unique.span();
  }

  EventState state(const Field& field, uint8_t entity, bool is_described) {
    EventState state{{}, properties(field["properties"], is_described)};
    if (entity == GRAFT_NODE) {
      state.labels = field["labels"].names(arena_);
      state.keys = keys(state.labels, state.properties);
    }
    return state;
  }

  EventEnd end(const Field& field) {
    EventEnd end{id(field["id"]), field["labels"].names(arena_)};
    if (!options_.needs_keys) return end;
    const auto ids = properties(field["ids"], false);
    end.keys = keys(end.labels, ids);
    // The plugin caches constraints, and an event may list none although its ends have keys.
    if (end.keys.empty() && !ids.empty() && !end.labels.empty()) {
      end.keys = arena_.array({Key{end.labels, field["ids"].keys(arena_)}});
    }
    return end;
  }

  std::span<const Key> keys(std::span<const Text> labels, std::span<const Member> properties) const {
    if (constraints_.empty()) return {};
    const MemberIndex index(properties, arena_);
    ArenaVector<Key> keys(arena_, constraints_.size());
    for (const Constraint& constraint : constraints_) {
      if (!contains(labels, view(constraint.label))) continue;
      const auto values = arena_.allocate<Member>(constraint.properties.size());
      std::ranges::transform(constraint.properties, values.begin(),
                             [&](Text name) { return Member{name, index[view(name)]}; });
      if (std::ranges::none_of(values, is_null, &Member::value)) keys.push_back({{&constraint.label, 1}, values});
    }
    return keys.span();
  }

  // The event's types describe one state. In the other, a property may have had another type.
  std::span<const Member> properties(const Field& field, bool is_described) {
    const auto all = field.map();
    std::span<Member> typed;
    for (size_t index = 0; index < all.size(); ++index) {
      const Value& value = all[index].value;
      const Value& sample = value.kind == GRAFT_LIST && value.size > 0 ? value.as.items[0] : value;
      if (sample.kind != GRAFT_STRING && !is_map(sample) && value.kind != GRAFT_LIST) continue;
      const uint32_t kind = is_map(sample) ? uint32_t{GRAFT_MAP} : declared_kind(view(all[index].name));
      if (kind == GRAFT_NULL) continue;

      if (typed.empty()) typed = arena_.copy(all);
      if (const auto converted = convert(kind, value)) {
        typed[index].value = *converted;
      } else if (is_described) {
        field.child(view(all[index].name), value)
            .expected(kind == GRAFT_MAP ? "a point or a duration" : kind_name(Value{kind}));
      }
    }
    return typed.empty() ? all : typed;
  }

  uint32_t declared_kind(std::string_view property) const {
    const Value& type = types_[property];
    const uint32_t kind = type.kind == GRAFT_STRING ? kind_in_text(view(type)) : uint32_t{GRAFT_NULL};
    if (kind == GRAFT_NULL || kind == GRAFT_FLOAT) return kind;
    // A relationship's event gives no types for the keys of its ends, and has to find the same nodes.
    const auto is_key = [&](const Constraint& constraint) { return contains(constraint.properties, property); };
    return options_.types_streams_text && std::ranges::none_of(constraints_, is_key) ? kind : uint32_t{GRAFT_NULL};
  }

  std::optional<Value> convert(uint32_t kind, const Value& value) {
    if (is_map(value)) return find(value, "crs") != nullptr ? point(value) : from_duration_struct(value, arena_);
    if (value.kind != GRAFT_LIST) return as_kind(kind, value, arena_);
    const auto list = arena_.copy(items(value));
    for (Value& item : list) {
      const auto converted = convert(kind, item);
      if (!converted) return std::nullopt;
      item = *converted;
    }
    return make_list(list);
  }

  std::optional<Value> point(const Value& value) {
    const Value& name = get(value, "crs");
    if (name.kind != GRAFT_STRING) return std::nullopt;
    const auto system = std::ranges::find(reference_systems, view(name), &ReferenceSystem::name);
    if (system == reference_systems.end()) return std::nullopt;
    auto x = as_float(get(value, system->axes[0]));
    auto y = as_float(get(value, system->axes[1]));
    const auto z = system->dimensions == 2 ? 0.0 : as_float(get(value, system->axes[2]));
    if (!x || !y || !z) return std::nullopt;
    if (system->axes[0] == "longitude" && swaps_coordinates()) std::swap(x, y);
    return make_point(arena_.make(graft_point{system->srid, system->dimensions, *x, *y, *z}));
  }

  bool swaps_coordinates() {
    if (options_.swapped_coordinates != SwappedCoordinates::detect) {
      return options_.swapped_coordinates == SwappedCoordinates::always;
    }
    if (!is_old_) {
      const auto holds_old_point = [&](std::string_view state) {
        return std::ranges::any_of(members(get(get(payload_.value(), state), "properties")), shows_age, &Member::value);
      };
      is_old_ = declared_types_.kind == GRAFT_LIST || holds_old_point("after") || holds_old_point("before");
    }
    return *is_old_;
  }

  Field message_;
  Field payload_;
  const EventOptions& options_;
  Arena arena_;
  const Value& declared_types_;
  MemberIndex types_;
  std::span<const Constraint> constraints_;
  std::optional<bool> is_old_;
};

// A node's key is its labels and ids, or without a constraint its id, which a plugin from 4.0.7 on puts in quotes.
Identity tombstone_node(const Field& key, const EventOptions& options, Arena arena) {
  if (is_map(key.value())) {
    const auto labels = key["labels"].names(arena);
    const auto ids = key["ids"].keys(arena);
    if (ids.empty()) key["ids"].refuse("must hold at least one key");
    if (labels.empty()) key["labels"].refuse("must name a label");
    return by_keys(labels, ids);
  }
  const bool is_text = key.value().kind == GRAFT_STRING || key.value().kind == GRAFT_BYTES;
  std::string_view id = is_text ? view(key.value()) : arena.copy(to_json(key.value()));
  if (id.size() > 2 && id.starts_with('"') && id.ends_with('"')) id = id.substr(1, id.size() - 2);
  if (id.empty() || id.find_first_not_of("0123456789") != std::string_view::npos) {
    key.refuse("does not name a node or relationship, as that of a tombstone must");
  }
  if (options.needs_keys) key.refuse("names a node without a unique constraint, which the schema strategy cannot find");
  return by_id(GRAFT_BY_SOURCE_ID, id);
}

}  // namespace

Event read_streams_event(const Field& message, const EventOptions& options, Arena arena) {
  return StreamsReader(message, options, arena).read();
}

Change read_streams_tombstone(const Field& key, const EventOptions& options, Arena arena) {
  if (find(key.value(), "start") == nullptr) {
    Change change = node_change(GRAFT_DELETE, tombstone_node(key, options, arena));
    change.flags = GRAFT_DETACH;
    return change;
  }
  const auto ends = arena.array({End{GRAFT_END_MATCH, tombstone_node(key["start"], options, arena)},
                                 End{GRAFT_END_MATCH, tombstone_node(key["end"], options, arena)}});
  return relationship_change(GRAFT_DELETE, by_keys(arena.array({text(key["label"].text())}), {}), ends);
}

}  // namespace graft::neo4j
