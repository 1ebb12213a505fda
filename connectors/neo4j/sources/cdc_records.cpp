#include "cdc_records.hpp"

#include "connectors/neo4j/values/source_order.hpp"
#include "plugins/support/schemas.hpp"
#include "plugins/support/temporal.hpp"

namespace graft::neo4j {
namespace {

constexpr Schema labels_schema{
    .type = GRAFT_SCHEMA_ARRAY, .optional = 1, .items = &required_schema<GRAFT_SCHEMA_STRING>};

bool is_text(const Value& value, std::string_view content) {
  return value.kind == GRAFT_STRING && view(value) == content;
}

class EventWriter {
 public:
  EventWriter(std::span<const ChangeSelector* const> matched, PayloadMode mode, Arena arena)
      : matched_(matched), out_(mode, arena), arena_(arena) {}

  Value whole(std::span<const Value> row) const {
    return out_.structure({member("id", out_.compact(row[0])), member("txId", out_.compact(row[1])),
                           member("seq", out_.compact(row[2])), member("metadata", metadata(row[3])),
                           member("event", event(row[4]))});
  }

  Value key(KeyStrategy strategy, const Value& whole) const {
    if (strategy == KeyStrategy::whole_value) return whole;
    if (strategy == KeyStrategy::element_id) return get(get(whole, "event"), "elementId");
    const Value& keys = get(get(whole, "event"), "keys");
    return strategy == KeyStrategy::skip || keys.size == 0 ? null_value : out_.structure({member("keys", keys)});
  }

 private:
  Value metadata(const Value& raw) const {
    ArenaVector<Member> all(arena_, raw.size);
    for (const auto& [name, value] : members(raw)) {
      if (view(name) == "databaseName") continue;
      all.push_back({name, value.kind == GRAFT_STRING || is_null(value) ? out_.compact(value) : out_.value(value)});
    }
    return out_.structure(all.span());
  }

  Value event(const Value& raw) const {
    const bool is_node = is_text(get(raw, "eventType"), "n");
    const Value& operation = get(raw, "operation");
    ArenaVector<Member> all(arena_, 8);
    all.push_back(plain(raw, "elementId"));
    all.push_back(member("eventType", out_.compact(make_string(is_node ? "NODE" : "RELATIONSHIP"))));
    all.push_back(member("operation", out_.compact(make_string(is_text(operation, "c")   ? "CREATE"
                                                               : is_text(operation, "d") ? "DELETE"
                                                                                         : "UPDATE"))));
    if (is_node) {
      all.push_back(labels(raw));
      all.push_back(node_keys(raw));
    } else {
      all.push_back(plain(raw, "type"));
      for (const std::string_view side : {"start", "end"}) {
        const Value& end = get(raw, side);
        all.push_back(member(side, out_.structure({plain(end, "elementId"), labels(end), node_keys(end)})));
      }
      all.push_back(member("keys", key_list(get(raw, "keys"))));
    }
    all.push_back(member("state", states(get(raw, "state"), is_node)));
    return out_.structure(all.span());
  }

  Value states(const Value& raw, bool is_node) const {
    const auto properties = out_.properties(trimmed(get(raw, "before")), trimmed(get(raw, "after")));
    const auto state = [&](std::string_view side, const Value& own) {
      const Value made = is_node ? out_.structure({labels(get(raw, side)), member("properties", own)})
                                 : out_.structure({member("properties", own)});
      return member(side, is_null(get(raw, side)) ? with_schema(null_value, made.schema) : made);
    };
    return out_.structure({state("before", properties[0]), state("after", properties[1])});
  }

  // What any of the patterns excludes stays out.
  Value trimmed(const Value& state) const {
    ArenaVector<Member> kept(arena_, get(state, "properties").size);
    for (const Member& property : members(get(state, "properties"))) {
      const auto includes = [&](const ChangeSelector* each) {
        return each->included.empty() || std::ranges::contains(each->included, view(property.name));
      };
      const auto excludes = [&](const ChangeSelector* each) {
        return std::ranges::contains(each->excluded, view(property.name));
      };
      if (std::ranges::any_of(matched_, includes) && std::ranges::none_of(matched_, excludes)) kept.push_back(property);
    }
    return make_map(kept.span());
  }

  Member node_keys(const Value& node) const {
    const auto by_label = arena_.copy(members(get(node, "keys")));
    for (Member& each : by_label) each.value = key_list(each.value);
    return member("keys", out_.structure(by_label));
  }

  // Before Neo4j 5.15 a single map stood for the list.
  Value key_list(const Value& keys) const {
    return out_.structs(members(keys).empty() ? items(keys) : std::span(&keys, 1));
  }

  static Member labels(const Value& node) {
    return member("labels", with_schema(make_list(items(get(node, "labels"))), &labels_schema));
  }

  Member plain(const Value& map, std::string_view name) const { return member(name, out_.compact(get(map, name))); }

  std::span<const ChangeSelector* const> matched_;
  PayloadWriter out_;
  Arena arena_;
};

}  // namespace

void add_cdc_records(const Value& row, const CaptureTopics& topics, PayloadMode mode, Arena arena,
                     ArenaVector<Record>& records) {
  const auto columns = items(row);
  for (const auto& [name, topic] : topics) {
    ArenaVector<const ChangeSelector*> matched(arena);
    for (const ChangeSelector& selector : topic.selectors) {
      if (selector.matches(columns[4], columns[3])) matched.push_back(&selector);
    }
    if (matched.size() == 0) continue;
    const EventWriter writer(matched.span(), mode, arena);
    const Value whole = writer.whole(columns);
    Record record = make_record(name, writer.key(topic.key, whole), topic.has_only_event ? get(whole, "event") : whole);
    if (const Value& time = get(columns[3], "txCommitTime"); time.kind == GRAFT_DATE_TIME) {
      record.timestamp = time.as.moment->seconds * 1000 + time.as.moment->nanos / nanos_per_milli;
    }
    record.headers = make_map(
        arena.array({member(cdc_id_header, get(whole, "id")), member(cdc_transaction_header, get(whole, "txId")),
                     member(cdc_position_header, with_schema(columns[2], &required_schema<GRAFT_SCHEMA_INT32>))}));
    records.push_back(record);
  }
}

}  // namespace graft::neo4j
