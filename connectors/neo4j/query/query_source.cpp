// The source that polls Neo4j with a query, and publishes each row once.
#include "query_source.hpp"

#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "connectors/bolt/client.hpp"
#include "connectors/neo4j/sources/source_options.hpp"
#include "cursor.hpp"
#include "graft/probe.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/source_partition.hpp"
#include "query_text.hpp"
#include "row_forms.hpp"

namespace graft::neo4j {
namespace {

using std::chrono::milliseconds;

constexpr size_t most_bytes_of_a_poll = size_t{1} << 20U;

template <class Clock>
int64_t millis() {
  return Clock::now().time_since_epoch() / milliseconds(1);
}
int64_t steady_millis() { return millis<std::chrono::steady_clock>(); }
int64_t wall_millis() { return millis<std::chrono::system_clock>(); }

QueryText read_query(const Settings& settings) {
  try {
    return QueryText(settings.text("query"), !settings.text("streaming.property").empty());
  } catch (const Error& error) {
    settings.complain("query", error.what());
    return QueryText("");
  }
}

RowForm read_form(std::string_view mode) {
  if (mode == "RAW_JSON_STRING") return RowForm::json_text;
  return mode == "LEGACY" ? RowForm::legacy : mode == "COMPACT" ? RowForm::compact : RowForm::extended;
}

// Nothing for now.
std::optional<int64_t> read_start(const Settings& settings) {
  if (settings.text("start.from") == "NOW") return std::nullopt;
  if (settings.text("start.from") == "EARLIEST") return -1;
  const int64_t start = settings.integer("start.from.value");
  if (settings.text("start.from.value") != std::to_string(start)) {
    settings.complain("start.from.value", "must be a whole number with USER_PROVIDED");
  }
  return start;
}

std::optional<int64_t> read_window(const Settings& settings) {
  return settings.is_set("late.window") ? std::optional(settings.integer("late.window")) : std::nullopt;
}

class QuerySource {
 public:
  static constexpr const char* name = "neo4j-query";
  static constexpr const char* doc = "Polls Neo4j with a query, and publishes each row once.";
  static constexpr uint32_t flags = GRAFT_SINGLE_TASK;

  static Options options() {
    Options all = bolt::connection_options();
    all.insert(all.end(), {option::query("query").required(), option::query_topic("topic").required(),
                           option::streaming_property("streaming.property"), option::query_interval("poll.interval"),
                           option::late_window("late.window"), option::payload_mode("payload.mode"),
                           option::maps_as_structs("maps.as.structs"), option::start_from("start.from"),
                           option::start_value("start.from.value"),
                           option::ignore_stored_offset("ignore.stored.offset"), option::batch_size("batch.size")});
    return all;
  }

  QuerySource(const Settings& settings, Host host)
      : host_(host),
        config_(bolt::read_config(settings)),
        cypher_(settings.text("query")),
        query_(read_query(settings)),
        topic_(settings.text("topic")),
        property_(settings.text("streaming.property")),
        start_(read_start(settings)),
        ignores_offset_(settings.boolean("ignore.stored.offset")),
        batch_size_(settings.integer("batch.size")),
        interval_(std::min<int64_t>(settings.integer("poll.interval"), INT32_MAX)),
        partition_{member("database", make_string(config_.database)), member("partition", make_int(1)),
                   member("query", make_string(cypher_)), member("type", make_string("query"))},
        cursor_({read_window(settings), query_.has_limit && query_.uses_last_check && !property_.empty()}),
        writer_(read_form(settings.text("payload.mode")), !settings.boolean("maps.as.structs")) {}

  void open(Call call, std::span<const graft_source_offset> stored) {
    cursor_.start_at(start_.value_or(wall_millis()));
    if (const Value* offset = ignores_offset_ ? nullptr : offset_among(stored)) cursor_.restore(*offset, call.arena());
    if (!query_.uses_last_check)
      host_.notice("last-check", "The query has no $lastCheck, so each run gives all its rows");
  }

  void probe(Call call) {
    bolt::Writer parameters;
    parameters.members(std::array{member("lastCheck", make_int(0))});
    client_.connection(call).query(call, fmt::format("EXPLAIN {}", cypher_), parameters.bytes());
  }

  void poll(Call call, Poll& poll) {
    // The start is stored before anything can fail, or a restart would skip to a later now.
    if (add_offset(call.arena(), poll)) return;
    if (connection_ == nullptr) {
      std::this_thread::sleep_for(milliseconds(std::min<int64_t>(due_ - steady_millis(), poll.wait_ms)));
      if (steady_millis() < due_) return;
    }
    bool has_ended = false;
    try {
      if (connection_ == nullptr) begin_run(call);
      has_ended = read_rows(call);
    } catch (const Error&) {
      if (connection_ != nullptr) std::exchange(connection_, nullptr)->abandon_unfinished();
      cursor_.abandon_run();
      throw;
    }
    add_new_rows(call.arena(), poll);
    if (has_ended) end_run();
    add_offset(call.arena(), poll);
  }

 private:
  std::string_view stored_property() const { return property_.empty() ? "undefined" : property_; }

  // An edited query goes on from the furthest that its earlier texts have reached, unless the config names a start.
  const Value* offset_among(std::span<const graft_source_offset> stored) const {
    const auto reached = [](const Value& offset) { return get(offset, "value").as.integer; };
    const Value* furthest = nullptr;
    for (const auto& [partition, offset] : stored) {
      const Value& property = get(offset, "property");
      if (property.kind != GRAFT_STRING || view(property) != stored_property()) continue;
      if (is_same_partition(partition, make_map(partition_))) return &offset;
      const bool is_earlier_text = is_same_partition(partition, make_map(std::span(partition_).first(2)));
      if (is_earlier_text && (furthest == nullptr || reached(offset) > reached(*furthest))) furthest = &offset;
    }
    if (start_ || stored.empty() || !query_.uses_last_check) return nullptr;
    if (furthest == nullptr) throw foreign_offset("for another database or streaming property");
    return furthest;
  }

  void begin_run(Call call) {
    bolt::Connection& connection = client_.connection(call);
    bolt::Writer parameters;
    parameters.members(std::array{member("lastCheck", make_int(cursor_.begin_run(steady_millis(), wall_millis())))});
    if (property_.empty()) cursor_.reach(wall_millis());
    const Value names = connection.stream(call, query_.to_run, parameters.bytes());
    connection_ = &connection;
    columns_.clear();
    for (const Value& column : items(names))
      columns_.push_back({std::string(view(column)), query_.is_volatile(view(column))});
    stamp_column_ = std::ranges::find(columns_, property_, &Column::name) - columns_.begin();
    if (stamp_column_ == columns_.size() && !property_.empty() && query_.uses_last_check) {
      throw fatal(fmt::format("the streaming property \"{}\" is not among the query's columns, which are {}", property_,
                              to_json(names)));
    }
  }

  // Returns whether the result has ended. The cursor hears of no row until nothing can fail any more.
  bool read_rows(Call call) {
    rows_.clear();
    const size_t last_byte = connection_->bytes_received() + most_bytes_of_a_poll;
    while (rows_.size() < batch_size_ && connection_->bytes_received() < last_byte) {
      const std::optional<Value> row = connection_->next_row(call, call.arena());
      if (!row) return true;
      if (items(*row).size() != columns_.size()) throw fatal("Neo4j gave a row that does not fit its columns");
      rows_.push_back(*row);
    }
    return false;
  }

  int64_t stamp_of(std::span<const Value> cells) const {
    if (stamp_column_ == cells.size() || is_null(cells[stamp_column_])) return Cursor::no_stamp;
    if (cells[stamp_column_].kind == GRAFT_INT) return cells[stamp_column_].as.integer;
    throw fatal(
        fmt::format("the streaming property \"{}\" is {}, and must be an integer, such as a date-time's epochMillis",
                    property_, kind_name(cells[stamp_column_])));
  }

  bool is_new(std::span<const Value> cells) {
    if (!query_.uses_last_check) return true;
    uint64_t print = 0;
    for (size_t index = 0; index < cells.size(); ++index) {
      if (!columns_[index].is_volatile) print = print_of(cells[index], print);
    }
    return cursor_.is_new({print, stamp_of(cells)});
  }

  void add_new_rows(Arena arena, Poll& poll) {
    std::vector<Text> names;
    for (const Column& column : columns_) names.push_back(text(arena.copy(column.name)));
    ArenaVector<Value> fresh(arena, rows_.size());
    for (const Value& row : rows_) {
      if (!is_new(items(row))) continue;
      const auto cells = arena.allocate<Member>(names.size());
      std::ranges::transform(names, items(row), cells.begin(),
                             [](Text name, Value cell) { return Member{name, cell}; });
      fresh.push_back(make_map(cells));
    }
    writer_.write(fresh.span(), arena);
    for (const Value& value : fresh.span()) poll.records.push_back(make_record(topic_, value, value));
  }

  void end_run() {
    connection_ = nullptr;
    if (cursor_.end_run(steady_millis())) due_ = steady_millis() + interval_;
    host_.notice("future", cursor_.has_met_future()
                               ? fmt::format("Rows whose {} is ahead of the clock are read at every run, and delivered "
                                             "once. If it is no time, set the late window",
                                             property_)
                               : "");
  }

  bool add_offset(Arena arena, Poll& poll) {
    const auto position = cursor_.take_offset(arena);
    if (!position) return false;
    const auto all = arena.allocate<Member>(position->size() + 1);
    *std::ranges::copy(*position, all.begin()).out = member("property", make_string(stored_property()));
    poll.offsets.push_back({make_map(partition_), make_map(all)});
    return true;
  }

  struct Column {
    std::string name;
    bool is_volatile;
  };

  Host host_;
  bolt::Config config_;
  bolt::Client client_{config_};
  std::string_view cypher_;
  QueryText query_;
  std::string_view topic_;
  std::string_view property_;
  std::optional<int64_t> start_;
  bool ignores_offset_;
  size_t batch_size_;
  int64_t interval_;
  std::array<Member, 4> partition_;
  Cursor cursor_;
  RowWriter writer_;

  // Null between runs.
  bolt::Connection* connection_ = nullptr;
  std::vector<Column> columns_;
  size_t stamp_column_ = 0;
  std::vector<Value> rows_;
  int64_t due_ = 0;
};

}  // namespace

const graft_plugin* query_source() { return source<QuerySource>(); }
const graft_plugin* query_probe() { return source_probe<QuerySource>(); }

}  // namespace graft::neo4j
