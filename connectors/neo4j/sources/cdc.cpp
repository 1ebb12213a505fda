// The source that reads the change data capture of Neo4j Enterprise and Aura.
#include <chrono>
#include <thread>

#include "cdc_records.hpp"
#include "connectors/bolt/client.hpp"
#include "graft/probe.hpp"
#include "plugins/support/source_partition.hpp"
#include "source_options.hpp"
#include "sources.hpp"

namespace graft::neo4j {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr std::string_view current_id = "CALL db.cdc.current() YIELD id";
constexpr std::string_view earliest_id = "CALL db.cdc.earliest() YIELD id";
constexpr std::string_view changes =
    "CALL db.cdc.query($from, $selectors) YIELD id, txId, seq, metadata, event "
    "RETURN id, txId, seq, metadata, event LIMIT $limit";

std::string id_in(const Value& row) {
  if (items(row).empty() || items(row)[0].kind != GRAFT_STRING) throw fatal("Neo4j gave a change without an id");
  return std::string(view(items(row)[0]));
}

std::string only_id(const bolt::Result& result) { return id_in(result.rows.empty() ? null_value : result.rows[0]); }

[[noreturn]] void rethrow_explained(const bolt::Failure& failure) {
  if (!failure.code().ends_with(".ProcedureNotFound")) throw;
  throw fatal(
      "this server has no db.cdc.query, which takes Aura or Neo4j Enterprise 5.17 or later: for the Community "
      "Edition use source=neo4j-outbox");
}

class ChangeDataCapture {
 public:
  static constexpr const char* name = "neo4j-cdc";
  static constexpr const char* doc = "Publishes the change data capture of Neo4j Enterprise and Aura, from 5.17 on.";
  static constexpr uint32_t flags = GRAFT_SINGLE_TASK | GRAFT_ATOMIC_POLLS;

  static Options options() {
    Options all = bolt::connection_options();
    all.insert(all.end(),
               {option::cdc_topics("topic.*"), option::payload_mode("payload.mode").choices("EXTENDED,COMPACT"),
                option::start_from("start.from"), option::start_value("start.from.value"),
                option::ignore_stored_offset("ignore.stored.offset"), option::batch_size("batch.size"),
                option::cdc_interval("poll.interval")});
    return all;
  }

  ChangeDataCapture(const Settings& settings, Host /*host*/)
      : config_(bolt::read_config(settings)),
        topics_(read_capture_topics(settings, storage_.arena())),
        mode_(settings.text("payload.mode") == "COMPACT" ? PayloadMode::compact : PayloadMode::extended),
        start_(settings.text("start.from") == "EARLIEST" ? earliest_id : current_id),
        ignores_offset_(settings.boolean("ignore.stored.offset")),
        batch_size_(settings.integer("batch.size")),
        interval_(std::min<int64_t>(settings.integer("poll.interval"), INT32_MAX)) {
    if (std::ranges::none_of(settings.all(),
                             [](const Setting& each) { return view(each.key).starts_with("topic."); })) {
      settings.complain("topic.<name>.patterns",
                        "is needed for at least one topic, such as (),()-[]->() for all changes");
    }
    if (settings.text("start.from") == "USER_PROVIDED") {
      cursor_ = settings.text("start.from.value");
      if (cursor_.empty()) settings.complain("start.from.value", "is needed with USER_PROVIDED");
    }
    const Arena arena = storage_.arena();
    partition_ = make_map(arena.array({member("database", make_string(config_.database)),
                                       member("partition", make_int(1)), member("type", make_string("cdc"))}));
    for (const auto& [topic, wanted] : topics_) {
      for (const ChangeSelector& selector : wanted.selectors) selectors_.push_back(make_map(selector.fields));
    }
  }

  void open(Call /*call*/, std::span<const graft_source_offset> stored) {
    for (const auto& [partition, offset] : stored) {
      const Value& id = get(offset, "value");
      if (!ignores_offset_ && id.kind == GRAFT_STRING && is_same_partition(partition, partition_)) cursor_ = view(id);
    }
    if (cursor_.empty() && start_ == current_id && !ignores_offset_ && !stored.empty()) {
      throw foreign_offset("for another database or kind of source");
    }
  }

  void probe(Call call) {
    try {
      client_.connection(call).query(call, current_id);
    } catch (const bolt::Failure& failure) {
      rethrow_explained(failure);
    }
  }

  void poll(Call call, Poll& poll) {
    std::this_thread::sleep_until(std::min(due_, Clock::now() + milliseconds(poll.wait_ms)));
    if (Clock::now() < due_) return;
    std::string reached;
    try {
      // The start is stored at once, or a restart before the first change would skip to a later now.
      reached = cursor_.empty() ? only_id(client_.connection(call).query(call, start_)) : read(call, poll);
    } catch (const bolt::Failure& failure) {
      rethrow_explained(failure);
    }
    if (reached == cursor_) return;
    cursor_ = reached;
    const Arena arena = call.arena();
    poll.offsets.push_back({partition_, make_map(arena.array({member("value", make_string(arena.copy(cursor_)))}))});
  }

 private:
  // Passing changes that no selector wants keeps the offset within the part of the log that Neo4j retains.
  std::string read(Call call, Poll& poll) {
    bolt::Connection& connection = client_.connection(call);
    packed_.reset(connection.dialect());
    packed_.members(std::array{member("from", make_string(cursor_)), member("selectors", make_list(selectors_)),
                               member("limit", make_int(batch_size_))});
    connection.begin();
    const size_t newest = connection.run(current_id);
    const size_t found = connection.run(changes, packed_.bytes());
    connection.commit();
    const auto results = connection.sync(call);
    const std::vector<Value>& rows = results[found].rows;
    if (static_cast<int64_t>(rows.size()) < batch_size_) due_ = Clock::now() + interval_;
    for (const Value& row : rows) add_cdc_records(call.arena().clone(row), topics_, mode_, call.arena(), poll.records);
    return rows.empty() ? only_id(results[newest]) : id_in(rows.back());
  }

  ArenaStorage storage_;
  bolt::Config config_;
  bolt::Client client_{config_};
  bolt::Writer packed_;
  CaptureTopics topics_;
  std::vector<Value> selectors_;
  Value partition_{};
  PayloadMode mode_;
  std::string_view start_;
  bool ignores_offset_;
  int64_t batch_size_;
  milliseconds interval_;
  std::string cursor_;
  Clock::time_point due_;
};

}  // namespace

const graft_plugin* cdc_source() { return source<ChangeDataCapture>(); }
const graft_plugin* cdc_probe() { return source_probe<ChangeDataCapture>(); }

}  // namespace graft::neo4j
