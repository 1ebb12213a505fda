#include "outbox_entry.hpp"

#include <fmt/compile.h>

#include "connectors/bolt/reader.hpp"
#include "connectors/neo4j/values/source_order.hpp"
#include "graft/error.hpp"

namespace graft::neo4j {
namespace {

constexpr std::array<std::string_view, 3> operations{"created", "updated", "deleted"};
constexpr size_t created = 0;
constexpr size_t updated = 1;
constexpr size_t deleted = 2;
constexpr size_t message_kind = 6;
constexpr size_t overlapping_kind = 7;

Error damaged() { return fatal("an entry of the outbox is damaged"); }

struct Properties {
  std::span<const Member> values;
  std::span<const Member> types;
};

class EntryReader {
 public:
  EntryReader(std::string_view entry, const EntryOrigin& origin, Arena arena)
      : in_(entry, arena), size_(entry.size()), origin_(origin), arena_(arena) {}

  int64_t read(ArenaVector<Record>& records) {
    const auto count = static_cast<int64_t>(below(size_));
    transaction_ = in_.value();
    timestamp_ = in_.value();
    username_ = in_.value();
    next_event_ = integer();
    event_count_ = in_.value();
    names_ = items(in_.value());
    read_constraints();
    source_ = map({member("hostname", make_string(origin_.hostname))});
    for (int64_t index = 0; index < count; ++index) {
      const size_t kind = below(overlapping_kind + operations.size());
      Record record = make_record(view(name()), {}, {});
      const bool overlaps = kind >= overlapping_kind;
      const bool is_relationship = kind >= operations.size() && kind != message_kind;
      const size_t operation = overlaps ? kind - overlapping_kind : kind % operations.size();
      kind == message_kind ? message(record) : event(is_relationship, operation, record);
      const Member sequence = sequence_header(origin_.stream, origin_.first_sequence + index, arena_);
      record.headers =
          is_relationship && (overlaps || !origin_.has_snapshot)
              ? map({sequence, member(snapshot_header, make_string(origin_.has_snapshot ? "overlaps" : "none"))})
              : map({sequence});
      records.push_back(record);
    }
    if (!in_.is_at_end()) throw damaged();
    return count;
  }

 private:
  void read_constraints() {
    const auto all = arena_.copy(items(in_.value()));
    for (Value& each : all) {
      if (items(each).size() != 2 || items(each)[0].kind != GRAFT_STRING) throw damaged();
      each = map({member("label", items(each)[0]), member("properties", items(each)[1]),
                  member("type", make_string("UNIQUE"))});
    }
    constraints_ = all;
  }

  void message(Record& record) {
    record.partition = static_cast<int32_t>(integer());
    record.key = in_.value();
    record.value = map({member("payload", in_.value())});
  }

  void event(bool is_relationship, size_t operation, Record& record) {
    const std::string_view type = is_relationship ? "relationship" : "node";
    const std::string_view key = numbered(is_relationship ? "relationship:" : "node:");
    ArenaVector<Member> payload(arena_, is_relationship ? 7 : 4);
    payload.push_back(member("id", make_string(key.substr(type.size() + 1))));
    payload.push_back(member("type", make_string(type)));
    ArenaVector<Value> constraints(arena_);
    if (is_relationship) {
      payload.push_back(member("label", name()));
      for (const std::string_view side : {"start", "end"}) {
        payload.push_back(
            member(side, map({member("id", make_string(numbered(""))), member("labels", labels(constraints)),
                              member("ids", make_map(properties().values))})));
      }
    }
    const Value labels_before = is_relationship || operation == created ? null_value : labels(constraints);
    const Value labels_after = is_relationship || operation == deleted ? null_value : labels(constraints);
    const Properties same = properties();
    const Properties before = operation == updated ? properties(same) : same;
    const Properties after = operation == updated ? properties(same) : same;
    const auto state = [&](const Value& own_labels, const Properties& own) {
      const Member values = member("properties", make_map(own.values));
      return is_relationship ? map({values}) : map({member("labels", own_labels), values});
    };
    payload.push_back(member("before", operation == created ? null_value : state(labels_before, before)));
    payload.push_back(member("after", operation == deleted ? null_value : state(labels_after, after)));

    const Value meta =
        map({member("timestamp", timestamp_), member("username", username_), member("txId", transaction_),
             member("txEventId", make_int(next_event_++)), member("txEventsCount", event_count_),
             member("operation", make_string(operations[operation])), member("source", source_)});
    const Value schema =
        map({member("properties", make_map(after.types)), member("constraints", make_list(constraints.span()))});
    record.key = make_string(key);
    record.value = map({member("meta", meta), member("payload", make_map(payload.span())), member("schema", schema)});
  }

  // Adds the constraints on these labels that are not listed yet.
  Value labels(ArenaVector<Value>& constraints) {
    const auto all = arena_.allocate<Value>(below(size_));
    for (Value& label : all) label = name();
    for (const Value& constraint : constraints_) {
      const auto is_its_label = [&](const Value& label) { return view(label) == view(members(constraint)[0].value); };
      const auto is_it = [&](const Value& listed) { return listed.as.members == constraint.as.members; };
      if (std::ranges::any_of(all, is_its_label) && std::ranges::none_of(constraints.span(), is_it)) {
        constraints.push_back(constraint);
      }
    }
    return make_list(all);
  }

  Properties properties(const Properties& shared = {}) {
    const auto values = arena_.allocate<Member>(shared.values.size() + below(size_));
    const auto types = arena_.allocate<Member>(values.size());
    std::ranges::copy(shared.values, values.begin());
    std::ranges::copy(shared.types, types.begin());
    for (size_t index = shared.values.size(); index < values.size(); ++index) {
      const std::string_view property = view(name());
      types[index] = member(property, name());
      values[index] = member(property, in_.value());
    }
    return {values, types};
  }

  std::string_view numbered(std::string_view prefix) {
    char* start = arena_.allocate<char>(prefix.size() + 20).data();
    return {start, fmt::format_to(start, FMT_COMPILE("{}{}"), prefix, integer())};
  }

  Value name() {
    const Value& found = names_[below(names_.size())];
    if (found.kind != GRAFT_STRING) throw damaged();
    return found;
  }

  int64_t integer() {
    const Value value = in_.value();
    if (value.kind != GRAFT_INT) throw damaged();
    return value.as.integer;
  }

  size_t below(size_t limit) {
    const auto number = static_cast<size_t>(integer());
    if (number >= limit) throw damaged();
    return number;
  }

  Value map(std::initializer_list<Member> members) const { return make_map(arena_.array(members)); }

  bolt::Reader in_;
  size_t size_;
  EntryOrigin origin_;
  Arena arena_;
  Value transaction_{};
  Value timestamp_{};
  Value username_{};
  Value event_count_{};
  Value source_{};
  int64_t next_event_ = 0;
  std::span<const Value> names_;
  std::span<const Value> constraints_;
};

}  // namespace

int64_t add_entry_records(std::string_view entry, const EntryOrigin& origin, Arena arena,
                          ArenaVector<Record>& records) {
  return EntryReader(entry, origin, arena).read(records);
}

}  // namespace graft::neo4j
