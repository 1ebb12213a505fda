// The decoder of Debezium's row changes.
#include "decoder.hpp"

#include <fmt/format.h>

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
    all.push_back(
        Option::text("key.changes", "A changed primary key makes a new node, or on Neo4j can rename the old one.")
            .choices("recreate,rename")
            .fallback("recreate"));
    return ColumnReader::options_after(std::move(all));
  }

  RowDecoder(const Settings& settings, Host host)
      : host_(host), mapping_(settings), reader_(settings), renames_(settings.text("key.changes") == "rename") {}

  // Tables come in topics of their own, and a delete must not overtake the rows that refer to its row.
  static uint32_t traits() { return GRAFT_SOURCE_ORDER; }

  graft_order decode(Call call, const Record& record, Output<Change> output) {
    const Arena arena = call.arena();
    const Value whole_key = reader_.parsed(record.key, arena);
    const Value& key = without_json_envelope(whole_key);
    if (is_null(record.value)) {
      decode_tombstone(record, key, arena, output);
      return {};
    }
    const Event event(reader_.parsed(record.value, arena));
    if (event.operation == 'd')
      last_deletes_[{std::string(view(record.topic)), record.partition}] = {record.offset, to_json(key)};
    const Table* table = event.operation == 'm' ? nullptr : mapping_.table_of(event.source);
    if (table == nullptr) return event.order();

    RowChanges row(*table, reader_, key, arena, output);
    if (event.operation == 't') {
      row.truncate();
    } else if (event.operation != 'd') {
      row.write(event.before, event.after, event.operation == 'u');
      if (event.operation != 'u' && !(renames_ && !table->is_join)) report_lost(*table, row.unavailable_column());
    } else if (!renames_ ||
               !row.rename(event.before, reader_.parsed(get(record.headers, "__debezium.newkey"), arena))) {
      row.remove(event.before);
    }
    return event.order();
  }

 private:
  // One that follows its delete says nothing new. Alone, it is what compaction has left of a delete.
  void decode_tombstone(const Record& record, const Value& key, Arena arena, Output<Change> output) const {
    const auto last = last_deletes_.find({std::string(view(record.topic)), record.partition});
    if (last != last_deletes_.end() && last->second == std::pair(record.offset - 1, to_json(key))) return;
    const Table* table = mapping_.table_named(view(record.topic));
    if (table == nullptr) return;
    RowChanges row(*table, reader_, key, arena, output);
    if (row.is_found_by_key()) return row.remove(null_value);
    host_.count("unusable_tombstones");
  }

  void report_lost(const Table& table, std::string_view column) const {
    if (column.empty()) return;
    host_.count("unavailable_values");
    host_.notice(
        "unavailable",
        fmt::format("A new row of {} came without the large value of {}, as after a change of its primary key. "
                    "Give the table REPLICA IDENTITY FULL, or for Neo4j set decoder.key.changes=rename",
                    table.name, column));
  }

  Host host_;
  Mapping mapping_;
  ColumnReader reader_;
  bool renames_;
  // By topic and partition: the offset and the key.
  std::map<std::pair<std::string, int32_t>, std::pair<int64_t, std::string>> last_deletes_;
};

}  // namespace

const graft_plugin* row_decoder() { return decoder<RowDecoder>(); }

}  // namespace graft::debezium
