// The decoder of Debezium's row changes.
#include "decoder.hpp"

#include <fmt/format.h>

#include <utility>

#include "comebacks.hpp"
#include "event.hpp"
#include "graft/plugin.hpp"
#include "plugins/support/json.hpp"
#include "row_changes.hpp"

namespace graft::debezium {
namespace {

class RowDecoder {
 public:
  static constexpr const char* name = "debezium";
  static constexpr const char* doc =
      "Debezium's row changes: tables as nodes, foreign keys and join tables as relationships.";

  static Options options() {
    Options all = Mapping::options();
    all.push_back(Option::text("key.changes",
                               "Whether a changed primary key makes a new node or renames the old one. With auto it "
                               "renames only where a new node would lack something.")
                      .choices("auto,recreate,rename")
                      .fallback("auto"));
    return ColumnReader::options_after(std::move(all));
  }

  RowDecoder(const Settings& settings, Host host)
      : host_(host), mapping_(settings), reader_(settings), key_changes_(settings.text("key.changes")) {}

  // Tables come in topics of their own, and a delete must not overtake the rows that refer to its row.
  static uint32_t traits() { return GRAFT_SOURCE_ORDER; }

  graft_order decode(Call call, const Record& record, Output<Change> output) {
    const Arena arena = call.arena();
    const Value whole_key = reader_.parsed(record.key, arena);
    const Value& key = without_json_envelope(whole_key);
    auto& [last, comebacks] = partition_of(record);
    const Last previous = std::exchange(last, {record.offset});
    if (is_null(record.value)) {
      decode_tombstone(record, key, previous, arena, output);
      return {};
    }
    const Event event(reader_.parsed(record.value, arena));
    if (event.operation == 'd') last.deleted_key = to_json(key);
    const Table* table = event.operation == 'm' ? nullptr : mapping_.table_of(event.source);
    if (table == nullptr) return event.order();
    const std::string_view connector = text_in(event.source, "connector");
    hides_cascades_ = connector == "mysql" || connector == "mariadb";
    check_referrers(*table, event, record, key, comebacks);

    RowChanges row(*table, reader_, key, arena, output);
    if (event.operation == 't') {
      row.truncate();
    } else if (event.operation == 'u') {
      row.update(event.before, event.after, renames(*table));
      if (hides_cascades_) row.cascade_key(event.before, event.after);
    } else if (event.operation == 'd') {
      decode_delete(*table, event, key_in(record, new_key_header, arena), row);
    } else {
      decode_insert(*table, event, key_in(record, old_key_header, arena), row);
    }
    if (event.operation == 'c') row.gather_referrers(event.after);
    return event.order();
  }

 private:
  // A changed primary key is a delete with the first of these, its tombstone, and an insert with the second.
  static constexpr std::string_view new_key_header = "__debezium.newkey";
  static constexpr std::string_view old_key_header = "__debezium.oldkey";

  struct Last {
    int64_t offset = INT64_MAX;
    std::string deleted_key{};
  };

  struct Partition {
    Last last;
    Comebacks comebacks;
  };

  Partition& partition_of(const Record& record) {
    auto topic = partitions_.find(view(record.topic));
    if (topic == partitions_.end()) topic = partitions_.try_emplace(std::string(view(record.topic))).first;
    return topic->second[record.partition];
  }

  // Refuses an event whose meaning depends on an `on.delete` that is not set. MySQL's first one is refused, since a
  // cascade needs something of each node that is written before it.
  void check_referrers(const Table& table, const Event& event, const Record& record, const Value& key,
                       Comebacks& comebacks) const {
    if (hides_cascades_ && table.lacks_on_delete != nullptr) {
      throw bad_record(
          fmt::format("MySQL does not log what a delete does to the rows of {0} that refer to the deleted one: set "
                      "decoder.on.delete.{0} to restrict, set-null or cascade, as the foreign key says, or to deferred "
                      "if it is not "
                      "enforced",
                      table.lacks_on_delete->name));
    }
    if (event.operation != 'd' && event.operation != 'c') return;
    const auto unsaid =
        std::ranges::find(table.referrers, OnDelete::unsaid, [](const Referrer& each) { return each.link->on_delete; });
    const Value& transaction = get(event.source, "txId");
    if (unsaid == table.referrers.end() || is_null(transaction) || is_null(key) ||
        find(record.headers, new_key_header) != nullptr)
      return;
    const std::string row = std::string(table.name) + to_json(key);
    if (event.operation == 'd') return comebacks.note_delete(to_json(transaction), row, record.offset);
    if (!comebacks.is_comeback(to_json(transaction), row, record.offset)) return;
    throw bad_record(fmt::format(
        "one transaction has deleted rows of {0} and inserts one again, and the events do not say whether rows of {1} "
        "kept referring to it. If their constraint forbids that, set decoder.on.delete.{1} to restrict, set-null or "
        "cascade. If it is deferred, set that, and take a new snapshot of {1}",
        table.name, unsaid->table->name));
  }

  Value key_in(const Record& record, std::string_view header, Arena arena) const {
    const Value whole = reader_.parsed(get(record.headers, header), arena);
    return whole.kind == GRAFT_MAP ? without_json_envelope(whole) : null_value;
  }

  // MySQL logs no cascades, so no event would bring back the relationships of the rows that refer to the old key.
  bool renames(const Table& table) const {
    if (table.is_join || key_changes_ != "auto") return !table.is_join && key_changes_ == "rename";
    return !table.referrers.empty() && hides_cascades_;
  }

  // Only the insert shows whether the old node holds a value that the events lack, so the delete waits for it.
  bool waits_for_insert(const RowChanges& row) const { return key_changes_ == "auto" && row.is_found_by_header(); }

  void decode_delete(const Table& table, const Event& event, const Value& new_key, RowChanges& row) const {
    if (hides_cascades_) is_null(new_key) ? row.cascade_delete(event.before) : row.cascade_key(event.before, new_key);
    if (is_null(new_key)) return row.remove(event.before);
    if (key_changes_ == "auto" && !table.referrers.empty() && !row.is_found_by_key()) {
      throw bad_record(fmt::format(
          "the primary key of a row of {} has changed, and the event does not say whether its node's key has: map the "
          "primary key, or set decoder.key.changes=rename to keep the node",
          table.name));
    }
    if (renames(table)) return row.rename(event.before, new_key);
    if (!waits_for_insert(row)) row.remove(event.before);
  }

  void decode_insert(const Table& table, const Event& event, const Value& old_key, RowChanges& row) const {
    if (!is_null(old_key) && renames(table)) return row.write(event.after, true);
    if (!is_null(old_key) && waits_for_insert(row)) return row.replace(old_key, event.after);
    row.write(event.after, false);
  }

  // One that follows its delete says nothing new. Alone, it is what compaction has left of a delete. After a restart
  // it may be either, and is then applied only where that can do no harm.
  void decode_tombstone(const Record& record, const Value& key, const Last& previous, Arena arena,
                        Output<Change> output) const {
    if (previous.offset < record.offset && previous.deleted_key == to_json(key)) return;
    const Table* table = mapping_.table_named(view(record.topic));
    if (table == nullptr) return;
    const bool is_alone = previous.offset < record.offset;
    RowChanges row(*table, reader_, key, arena, output);
    if (!is_alone && waits_for_insert(row) && !is_null(key_in(record, new_key_header, arena))) return;
    if (row.is_found_by_key()) {
      if (hides_cascades_ && is_null(key_in(record, new_key_header, arena))) row.cascade_delete(null_value);
      return row.remove(null_value);
    }
    if (!is_alone) return host_.count("unusable_tombstones");
    throw bad_record(fmt::format(
        "a tombstone of {} has lost its delete, and its key does not find the row in the graph: map the primary key, "
        "or do not compact the topic",
        table->name));
  }

  Host host_;
  Mapping mapping_;
  ColumnReader reader_;
  std::string_view key_changes_;
  bool hides_cascades_ = false;  // the database of the latest event does
  std::map<std::string, std::map<int32_t, Partition>, std::less<>> partitions_;
};

}  // namespace

const graft_plugin* row_decoder() { return decoder<RowDecoder>(); }

}  // namespace graft::debezium
