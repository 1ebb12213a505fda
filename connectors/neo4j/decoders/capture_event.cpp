// Events of Neo4j 5 change data capture, as the database or its source connector gives them.
#include "connectors/values/named_types.hpp"
#include "event.hpp"
#include "graft/outputs.hpp"

namespace graft::neo4j {
namespace {

class CaptureReader {
 public:
  CaptureReader(const EventOptions& options, Arena arena) : options_(options), arena_(arena) {}

  Event read(const Field& message) const {
    const Field body = find(message.value(), "event") != nullptr ? message["event"] : message;
    Event event;
    event.entity = static_cast<uint8_t>(body["eventType"].one_of({"node", "relationship", "n", "r"}) % 2);
    event.operation = event_operation(body["operation"].one_of({"create", "update", "delete", "c", "u", "d"}));
    event.id = body["elementId"].text();
    const Value& mode = get(get(message.value(), "metadata"), "captureMode");
    event.is_whole = event.operation != GRAFT_UPDATE || (mode.kind == GRAFT_STRING && view(mode) == "FULL");

    if (const Field before = body["state"]["before"];
        event.operation != GRAFT_CREATE && has_state(before, event.operation == GRAFT_UPDATE)) {
      event.before = {before["labels"].names(arena_), properties(before["properties"])};
    }
    if (const Field after = body["state"]["after"]; event.operation != GRAFT_DELETE && has_state(after, true)) {
      event.after = {after["labels"].names(arena_), properties(after["properties"])};
    }
    if (event.entity == GRAFT_NODE) {
      complete_labels(body["labels"].names(arena_), event);
    } else {
      event.type = arena_.array({text(body["type"].text())});
      event.ends = {end(body["start"]), end(body["end"])};
    }
    if (options_.needs_keys) {
      ArenaVector<Key> keys(arena_, 2);
      if (event.entity == GRAFT_NODE) {
        add_node_keys(body["keys"], keys);
      } else {
        add_keys({}, body["keys"], keys);
      }
      if (event.operation != GRAFT_CREATE) event.before.keys = keys_in(event.before, event.after, keys.span());
      if (event.operation != GRAFT_DELETE) event.after.keys = keys_in(event.after, event.before, keys.span());
    }
    return event;
  }

 private:
  // The states of a DIFF update list only the labels that came or went.
  void complete_labels(std::span<const Text> listed, Event& event) const {
    const auto completed = [&](std::span<const Text> own, std::span<const Text> other) {
      ArenaVector<Text> all(arena_, own.size() + listed.size());
      for (const Text label : own) all.push_back(label);
      for (const Text label : listed) {
        if (!contains(own, view(label)) && !contains(other, view(label))) all.push_back(label);
      }
      return std::span<const Text>(all.span());
    };
    const auto before = event.before.labels;
    if (event.operation != GRAFT_CREATE) event.before.labels = completed(before, event.after.labels);
    if (event.operation != GRAFT_DELETE) event.after.labels = completed(event.after.labels, before);
  }

  EventEnd end(const Field& field) const {
    EventEnd end{field["elementId"].text(), field["labels"].names(arena_)};
    if (!options_.needs_keys) return end;
    ArenaVector<Key> keys(arena_, 1);
    add_node_keys(field["keys"], keys);
    end.keys = keys.span();
    return end;
  }

  void add_node_keys(const Field& by_label, ArenaVector<Key>& keys) const {
    for (const Member& each : by_label.map())
      add_keys({&each.name, 1}, by_label.child(view(each.name), each.value), keys);
  }

  // A list with one map for each constraint, or before Neo4j 5.15 a single map.
  void add_keys(std::span<const Text> label, const Field& field, ArenaVector<Key>& keys) const {
    const bool is_single = field.value().kind == GRAFT_MAP;
    for (const Value& each : is_single ? std::span(&field.value(), 1) : field.short_list()) {
      // The structs of one list share a schema, so each has nulls for the properties of the other constraints.
      ArenaVector<Member> values(arena_, 1);
      for (const Member& key : properties(field.item(each))) {
        if (!is_null(key.value)) values.push_back(key);
      }
      if (values.size() > max_names || keys.size() == max_names) field.refuse("holds too many keys");
      if (values.size() > 0) keys.push_back({label, values.span()});
    }
  }

  // The event's keys as they stand in one state. What neither state mentions did not change.
  std::span<const Key> keys_in(const EventState& state, const EventState& other, std::span<const Key> keys) const {
    const MemberIndex own(state.properties, arena_);
    const MemberIndex others(other.properties, arena_);
    ArenaVector<Key> held(arena_, keys.size());
    for (const Key& key : keys) {
      if (!key.labels.empty() && !contains(state.labels, view(key.labels[0]))) continue;
      const auto values = arena_.copy(key.values);
      for (auto& [name, value] : values) {
        if (!is_null(own[view(name)]) || !is_null(others[view(name)])) value = own[view(name)];
      }
      if (std::ranges::none_of(values, is_null, &Member::value)) held.push_back({key.labels, values});
    }
    return held.span();
  }

  // With a schema, the values have their types by now. Without one, a map is known by its shape.
  std::span<const Member> properties(const Field& field) const {
    const auto needs_type = [](const Value& value) {
      return value.kind == GRAFT_MAP || (!items(value).empty() && value.as.items[0].kind == GRAFT_MAP);
    };
    if (std::ranges::none_of(field.map(), needs_type, &Member::value)) return field.map();
    const auto all = arena_.copy(field.map());
    for (auto& [name, value] : all) {
      if (needs_type(value)) value = typed(field.child(view(name), value), value);
    }
    return all;
  }

  Value typed(const Field& property, const Value& value) const {
    if (value.kind == GRAFT_LIST) {
      const auto list = arena_.copy(items(value));
      for (Value& item : list) item = typed(property, item);
      return make_list(list);
    }
    if (const auto content = from_wrapper(value, arena_)) return *content;
    if (const auto point = from_point_struct(value, arena_)) return *point;
    if (const auto duration = from_duration_struct(value, arena_)) return *duration;
    property.expected("an EXTENDED wrapper, a point or a duration");
  }

  const EventOptions& options_;
  Arena arena_;
};

}  // namespace

Event read_capture_event(const Field& message, const EventOptions& options, Arena arena) {
  return CaptureReader(options, arena).read(message);
}

}  // namespace graft::neo4j
