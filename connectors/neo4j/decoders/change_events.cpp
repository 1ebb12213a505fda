// Turns Neo4j's change events into the changes that keep a copy in step.
#include <fmt/format.h>

#include <cmath>
#include <optional>

#include "connectors/neo4j/values/source_order.hpp"
#include "connectors/values/value_reader.hpp"
#include "decoders.hpp"
#include "event.hpp"
#include "graft/plugin.hpp"
#include "history.hpp"
#include "plugins/support/json.hpp"

namespace graft::neo4j {
namespace {

enum class PropertyMode : uint8_t { replace, merge, diff };
enum class Parallel : uint8_t { keep, merge_equal, merge_all, source_id };

constexpr std::string_view source_id_key = "sourceId";

// The choices are in the order of the enumeration.
template <class Choice>
Choice chosen(std::string_view value, std::initializer_list<std::string_view> choices) {
  return static_cast<Choice>(std::ranges::find(choices, value) - choices.begin());
}

bool is_same(const Value& left, const Value& right) {
  if (left.kind != right.kind) return false;
  if (left.kind == GRAFT_INT || left.kind == GRAFT_BOOL) return left.as.integer == right.as.integer;
  if (left.kind == GRAFT_FLOAT) return left.as.real == right.as.real;
  if (left.kind == GRAFT_STRING || left.kind == GRAFT_BYTES) return view(left) == view(right);
  if (left.kind == GRAFT_LIST) return std::ranges::equal(items(left), items(right), is_same);
  return to_json(left) == to_json(right);
}

bool is_same_node(const Identity& left, const Identity& right) {
  const auto same_text = [](Text one, Text other) { return view(one) == view(other); };
  return std::ranges::equal(labels(left), labels(right), same_text) &&
         std::ranges::equal(keys(left), keys(right), [&](const Member& one, const Member& other) {
           return same_text(one.name, other.name) && is_same(one.value, other.value);
         });
}

// By the number of properties, then the label, then the names, so that every event of a node picks the same one.
bool is_smaller(const Key& left, const Key& right) {
  if (left.values.size() != right.values.size()) return left.values.size() < right.values.size();
  const auto label = [](const Key& key) { return key.labels.empty() ? std::string_view() : view(key.labels[0]); };
  if (label(left) != label(right)) return label(left) < label(right);
  const auto sorted_names = [](const Key& key) {
    std::vector<std::string_view> names;
    for (const Member& each : key.values) names.push_back(view(each.name));
    std::ranges::sort(names);
    return names;
  };
  return sorted_names(left) < sorted_names(right);
}

// The properties by which a relationship without a key can be found. A NaN equals nothing, not even itself.
std::span<const Member> matchable(std::span<const Member> properties, Arena arena) {
  const auto is_nan = [](const Value& value) { return value.kind == GRAFT_FLOAT && std::isnan(value.as.real); };
  ArenaVector<Member> kept(arena, properties.size());
  for (const Member& each : properties) {
    if (!is_null(each.value) && !is_nan(each.value) && std::ranges::none_of(items(each.value), is_nan))
      kept.push_back(each);
  }
  return kept.span();
}

class ChangeEvents {
 public:
  static constexpr const char* name = "neo4j-cdc";
  static constexpr const char* doc =
      "Reads change events of the Neo4j Streams plugin and of Neo4j 5 change data capture.";

  static Options options() {
    return ValueReader::options_after({
        Option::text("strategy", "Know an element by its id in the source, or by the keys of the source's constraints.")
            .choices("source-id,schema")
            .fallback("source-id"),
        Option::text("properties",
                     "Leave exactly the event's properties (replace), keep those that only the target has (merge), or "
                     "write only what an update changed (diff). Unset: replace with source-id, merge with schema.")
            .choices("replace,merge,diff"),
        Option::text("labels",
                     "Leave exactly the event's labels (replace), or keep those that only the target has (merge). "
                     "Unset: replace with source-id, merge with schema.")
            .choices("replace,merge"),
        Option::text("keys", "With the schema strategy: which constraints an element is matched on.")
            .choices("smallest,all")
            .fallback("smallest"),
        Option::text("ends", "With the schema strategy: whether a relationship's missing ends are created.")
            .choices("merge,match")
            .fallback("merge"),
        Option::text(
            "parallel.relationships",
            "With the schema strategy: what becomes of relationships without a key that have the same type and ends.")
            .choices("keep,merge-equal,merge-all,source-id")
            .fallback("keep"),
        Export::option,
        Option::text("streams.temporals", "How the temporals and byte arrays of Streams events are stored.")
            .choices("typed,text")
            .fallback("typed"),
        Option::text("streams.swapped.coordinates",
                     "When to swap latitude and longitude back, which Streams plugins before 4.1.6 mix up.")
            .choices("detect,always,never")
            .fallback("detect"),
    });
  }

  ChangeEvents(const Settings& settings, Host host)
      : reader_(settings),
        by_keys_(settings.text("strategy") == "schema"),
        all_keys_(settings.text("keys") == "all"),
        merges_ends_(!by_keys_ || settings.text("ends") == "merge"),
        parallel_(chosen<Parallel>(settings.text("parallel.relationships"),
                                   {"keep", "merge-equal", "merge-all", "source-id"})),
        export_(settings, host),
        reading_{
            by_keys_, settings.text("streams.temporals") == "typed",
            chosen<SwappedCoordinates>(settings.text("streams.swapped.coordinates"), {"detect", "always", "never"})} {
    // The source reuses ids, so what a copy holds under one may belong to an element that is gone.
    const auto mode = [&](std::string_view option) {
      return !settings.text(option).empty() ? settings.text(option) : by_keys_ ? "merge" : "replace";
    };
    properties_ = chosen<PropertyMode>(mode("properties"), {"replace", "merge", "diff"});
    replaces_labels_ = mode("labels") == "replace";
  }

  uint32_t traits() const { return GRAFT_SOURCE_ORDER | (by_keys_ ? 0 : GRAFT_CONVERGES); }

  graft_order decode(Call call, const Record& record, Output<Change> output) const {
    const Arena arena = call.arena();
    const Value value = reader_.value(record.value, arena);
    if (is_null(value)) {
      const Value key = reader_.key(record.key, arena);
      output.add(read_streams_tombstone(Field(key, "key"), reading_, arena));
      return source_order(value, record.headers);
    }
    const Event event = read_event(Field(value, "value"), arena);
    const graft_order order = source_order(value, record.headers);
    const int64_t time = export_.time_of(value, record);
    if (event.entity == GRAFT_NODE) {
      if (!export_.skips(time)) output.add(node(event, arena, output));
      return order;
    }
    const Snapshot snapshot = snapshot_of(record, order);
    Change change = relationship(event, snapshot, arena);
    if (!by_keys_) export_.add_hints(event, snapshot, time, change);
    if (!export_.skips(time)) output.add(change);
    return order;
  }

 private:
  Event read_event(const Field& message, Arena arena) const {
    const auto has = [&](std::string_view member) { return find(message.value(), member) != nullptr; };
    if (has("meta")) return read_streams_event(message, reading_, arena);
    if (has("event") || has("eventType")) return read_capture_event(message, reading_, arena);
    if (message.value().size == 2 && has("schema") && has("payload")) {
      message.refuse("is a schema-and-payload envelope: set value.converter.schemas.enable=true");
    }
    message.expected("a change event, with the members meta and payload (Streams) or event (Neo4j 5)");
  }

  Change node(const Event& event, Arena arena, Output<Change>& earlier) const {
    const bool is_delete = event.operation == GRAFT_DELETE;
    const Identity identity =
        by_keys_ ? keyed_node(event, arena, earlier)
                 : by_id(GRAFT_BY_SOURCE_ID, event.id, (is_delete ? event.before : event.after).labels);
    Change change = node_change(is_delete ? GRAFT_DELETE : GRAFT_MERGE, identity);
    if (is_delete) {
      change.flags = GRAFT_DETACH;
      return change;
    }
    write_properties(event, change, arena);
    const auto gone = labels_not_in(event.before.labels, event.after.labels, arena);
    set_removed_labels(change, gone);
    set_added_labels(change,
                     by_keys_ ? labels_not_in(event.after.labels, labels(identity), arena) : event.after.labels);
    // A Streams event's earlier labels can be wrong when several change at once.
    const bool labels_differ = !gone.empty() || event.before.labels.size() != event.after.labels.size();
    if (replaces_labels_ && (event.operation == GRAFT_CREATE || labels_differ)) change.flags |= GRAFT_REPLACE_LABELS;
    return change;
  }

  // A key that changed is first given to the node that has the old one.
  Identity keyed_node(const Event& event, Arena arena, Output<Change>& earlier) const {
    const auto before = keyed(event.before.keys, arena);
    const auto after = keyed(event.after.keys, arena);
    if (!before && !after) throw no_key("the node");
    if (before && after && !is_same_node(*before, *after)) {
      Change rekey = node_change(GRAFT_UPDATE, *before);
      set_properties(rekey, keys(*after));
      set_added_labels(rekey, labels_not_in(labels(*after), labels(*before), arena));
      earlier.add(rekey);
    }
    return after ? *after : *before;
  }

  // The key that a relationship without one is given.
  static std::span<const Member> source_id_of(const Event& event, Arena arena) {
    if (find(event.after.properties, source_id_key) != nullptr) {
      throw bad_record(fmt::format("the relationship has a property {} of its own", source_id_key));
    }
    return arena.array({member(source_id_key, make_string(event.id))});
  }

  Change relationship(const Event& event, Snapshot snapshot, Arena arena) const {
    const bool is_create = event.operation == GRAFT_CREATE;
    Change change{.entity = GRAFT_RELATIONSHIP, .operation = GRAFT_MERGE};
    if (event.operation == GRAFT_DELETE) change.operation = GRAFT_DELETE;
    const auto key = keyed(event.before.keys.empty() ? event.after.keys : event.before.keys, arena);
    change.identity = !by_keys_ ? by_id(GRAFT_BY_SOURCE_ID, event.id, event.type)
                                : by_keys(event.type, key ? keys(*key) : std::span<const Member>());
    const bool has_given_key = by_keys_ && !key && parallel_ == Parallel::source_id;
    if (by_keys_ && !key && !has_given_key && parallel_ != Parallel::merge_all) {
      if (parallel_ == Parallel::keep && snapshot == Snapshot::overlapping) {
        throw bad_record(
            "the relationship has no key, and a snapshot may publish it a second time, which the schema strategy "
            "would take for a parallel one. Copy anew with decoder.parallel.relationships=source-id, or go on with "
            "merge-equal if no two relationships are alike");
      }
      if (is_create && parallel_ == Parallel::keep) {
        change.operation = GRAFT_CREATE;
      } else {
        change.identity = by_keys(event.type, matchable((is_create ? event.after : event.before).properties, arena));
        change.flags = GRAFT_ONE_MATCH;
      }
    }

    const auto ends = arena.allocate<End>(2);
    for (size_t side = 0; side < 2; ++side) {
      const EventEnd& end = event.ends[side];
      const auto node = by_keys_ ? keyed(end.keys, arena) : by_id(GRAFT_BY_SOURCE_ID, end.id, end.labels);
      if (!node && (!key || is_create)) throw no_key(fmt::format("the relationship's {} node", end_names[side]));
      if (!node && change.operation == GRAFT_MERGE) change.operation = GRAFT_UPDATE;
      ends[side] = node ? End{GRAFT_END_MATCH, *node} : End{GRAFT_END_ANY, {}};
    }
    if (merges_ends_ && (change.operation == GRAFT_CREATE || change.operation == GRAFT_MERGE)) {
      ends[0].mode = ends[1].mode = GRAFT_END_MERGE;
    }
    change.ends = ends.data();
    if (change.operation != GRAFT_DELETE) write_properties(event, change, arena);
    if (has_given_key) change.identity = by_keys(event.type, source_id_of(event, arena));
    return change;
  }

  std::optional<Identity> keyed(std::span<const Key> candidates, Arena arena) const {
    if (candidates.empty()) return std::nullopt;
    if (!all_keys_ || candidates.size() == 1) {
      const Key& smallest = *std::ranges::min_element(candidates, is_smaller);
      return by_keys(smallest.labels, smallest.values);
    }
    ArenaVector<Text> all_labels(arena);
    ArenaVector<Member> all_values(arena);
    for (const Key& key : candidates) {
      for (const Text label : labels_not_in(key.labels, all_labels.span(), arena)) all_labels.push_back(label);
      for (const Member& value : key.values) {
        if (find(all_values.span(), view(value.name)) == nullptr) all_values.push_back(value);
      }
      if (all_values.size() > max_names) throw bad_record(fmt::format("the event has more than {} keys", max_names));
    }
    return by_keys(all_labels.span(), all_values.span());
  }

  void write_properties(const Event& event, Change& change, Arena arena) const {
    const bool replaces = properties_ == PropertyMode::replace && event.is_whole;
    if (replaces && change.operation != GRAFT_CREATE) change.flags |= GRAFT_REPLACE_PROPERTIES;
    const auto before = event.before.properties;
    const auto after = event.after.properties;
    // A replace spares the keys that it matched on, so those that went have to be removed by name.
    const auto may_have_gone = replaces ? keys(change.identity) : before;
    const bool is_diff = properties_ == PropertyMode::diff && !before.empty();
    if (may_have_gone.empty() && !is_diff && std::ranges::none_of(after, is_null, &Member::value)) {
      return set_properties(change, after);
    }

    const MemberIndex earlier(before, arena);
    const MemberIndex later(after, arena);
    ArenaVector<Member> written(arena, may_have_gone.size() + after.size());
    for (const Member& each : may_have_gone) {
      if (!is_null(each.value) && is_null(later[view(each.name)])) written.push_back({each.name, null_value});
    }
    for (const Member& each : after) {
      if (!is_null(each.value) && !(is_diff && is_same(each.value, earlier[view(each.name)]))) written.push_back(each);
    }
    set_properties(change, written.span());
  }

  static std::span<const Text> labels_not_in(std::span<const Text> labels, std::span<const Text> others, Arena arena) {
    ArenaVector<Text> rest(arena, labels.size());
    for (const Text label : labels) {
      if (!contains(others, view(label))) rest.push_back(label);
    }
    return rest.span();
  }

  static Error no_key(std::string_view subject) {
    return bad_record(fmt::format(
        "{} has no key: the schema strategy needs a unique constraint in the source, on properties that the event "
        "holds; the source-id strategy needs none",
        subject));
  }

  ValueReader reader_;
  bool by_keys_;
  bool all_keys_;
  bool merges_ends_;
  Parallel parallel_;
  Export export_;
  EventOptions reading_;
  PropertyMode properties_;
  bool replaces_labels_;
};

}  // namespace

const graft_plugin* change_event_decoder() { return decoder<ChangeEvents>(); }

}  // namespace graft::neo4j
