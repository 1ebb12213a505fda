// The source that reads the outbox of Graft's Neo4j extension.
#include <fmt/format.h>

#include <chrono>
#include <thread>
#include <utility>

#include "connectors/bolt/client.hpp"
#include "graft/probe.hpp"
#include "outbox_entry.hpp"
#include "routes.hpp"
#include "sources.hpp"

namespace graft::neo4j {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr int64_t protocol = 2;

// Sequences follow the clock, so that they rise even if the database and Graft's offsets are both restored.
int64_t clock_floor() { return std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1); }

class Outbox {
 public:
  static constexpr const char* name = "neo4j-outbox";
  static constexpr const char* doc =
      "Publishes the changes that Graft's extension captures in Neo4j, as Streams events.";
  static constexpr uint32_t flags = GRAFT_SINGLE_TASK | GRAFT_ATOMIC_POLLS;

  static Options options() {
    Options all = bolt::connection_options();
    std::ranges::copy(Routes::options(), std::back_inserter(all));
    all.insert(
        all.end(),
        {Option::text("reader", "The name under which Neo4j keeps changes for this connector. Unset: the connector's."),
         Option::boolean("snapshot", "Whether the existing graph is published too, at first and when routes change.")
             .fallback("true"),
         Option::integer("batch.size", "A read takes no more entries once it has this many records.")
             .fallback("10000")
             .minimum("1"),
         Option::duration("batch.interval",
                          "The least time from one batch that is not full to the next, which spares the database. A "
                          "change after a pause goes at once.")
             .fallback("40")
             .minimum("0")});
    return all;
  }

  Outbox(const Settings& settings, Host host)
      : host_(host),
        config_(bolt::read_config(settings)),
        routes_(settings),
        reader_(settings.text("reader").empty() ? host.connector() : settings.text("reader")),
        wants_snapshot_(settings.boolean("snapshot")),
        batch_size_(std::min<int64_t>(settings.integer("batch.size"), 1'000'000)),
        interval_(std::min<int64_t>(settings.integer("batch.interval"), INT32_MAX)) {}

  void open(Call call, std::span<const graft_source_offset> stored) {
    for (const auto& [partition, offset] : stored) {
      const Value& reader = get(partition, "reader");
      if (reader.kind != GRAFT_STRING || view(reader) != reader_) continue;
      stream_ = integer_of(get(offset, "stream"));
      floor_ = acknowledged_ = integer_of(get(offset, "sequence"));
    }
    enrol(call);
  }

  void probe(Call call) { rows_of(call, "CALL graft.outbox.status() YIELD reader RETURN count(reader)", {}); }

  void poll(Call call, Poll& poll) {
    // The next batch is claimed in the transaction that deletes the last, so that has to be in Kafka first.
    const auto due = is_owed_ ? Clock::time_point::max() : next_read_;
    std::this_thread::sleep_until(std::min(due, Clock::now() + milliseconds(poll.wait_ms)));
    if (Clock::now() < due) return;
    if (routes_text_.empty()) enrol(call);
    if (!is_snapshot_done_ && Clock::now() >= next_report_) report_snapshot(call);

    const Arena arena = call.arena();
    int64_t last = 0;
    for (const Value& row : read(call, poll.wait_ms)) {
      const int64_t first = integer_of(items(row)[0]);
      const EntryOrigin origin{config_.seeds.front().host, stream_, first, wants_snapshot_};
      last = first + add_entry_records(arena.copy(view(items(row)[1])), origin, arena, poll.records) - 1;
    }
    if (poll.records.size() == 0) return;
    poll.offsets.push_back(
        {make_map(arena.array({member("reader", make_string(reader_))})),
         make_map(arena.array({member("stream", make_int(stream_)), member("sequence", make_int(last))}))});
    given_ = last;
    given_records_ += poll.records.size();
    is_owed_ = true;
    if (std::cmp_less(poll.records.size(), std::min(batch_size_, worthwhile_batch)))
      next_read_ = Clock::now() + interval_;
  }

  void acknowledged(Call /*call*/, uint64_t records) {
    if (records < given_records_) return;
    acknowledged_ = given_;
    floor_ = std::max(floor_, given_);
    is_owed_ = false;
  }

 private:
  // The extension's limit on entries, so a batch of this many records may have left more behind.
  static constexpr int64_t worthwhile_batch = 2000;

  static int64_t integer_of(const Value& value) { return value.kind == GRAFT_INT ? value.as.integer : 0; }

  std::span<const Value> rows_of(Call call, std::string_view cypher, std::initializer_list<Member> parameters) {
    packed_.clear();
    packed_.members({parameters.begin(), parameters.size()});
    try {
      return client_.connection(call).query(call, cypher, packed_.bytes()).rows;
    } catch (const bolt::Failure& failure) {
      if (failure.code().ends_with(".ProcedureNotFound") || failure.message().contains("no procedure with the name")) {
        throw fatal("Neo4j lacks Graft's extension: put graft-neo4j.jar into its plugins folder and restart it");
      }
      if (!failure.code().ends_with(".ProcedureCallFailed") || failure.message().contains("IllegalArgumentException"))
        throw;
      routes_text_.clear();
      throw retry(failure.what());
    }
  }

  void enrol(Call call) {
    const std::string routes = routes_.to_json(view(items(rows_of(call, "CALL db.info() YIELD name", {})[0])[0]));
    const auto row =
        items(rows_of(call, "CALL graft.outbox.register($protocol, $reader, $routes, $snapshot) YIELD stream, sequence",
                      {member("protocol", make_int(protocol)), member("reader", make_string(reader_)),
                       member("routes", make_string(routes)), member("snapshot", make_bool(wants_snapshot_))})[0]);
    const int64_t stream = integer_of(row[0]);
    const int64_t sequence = integer_of(row[1]);
    if (stream_ != 0 && stream != stream_) {
      host_.notice("history",
                   "Neo4j no longer knew this reader, so changes may have been missed. A copy may hold "
                   "elements that were deleted meanwhile.");
      acknowledged_ = 0;
    } else if (sequence < acknowledged_) {
      host_.notice("history",
                   "The database is older than what was published from it: it seems to have been restored. "
                   "Capture goes on, but a copy keeps the changes that the database has lost.");
      acknowledged_ = sequence;
    }
    stream_ = stream;
    routes_text_ = routes;
    is_snapshot_done_ = false;
  }

  std::span<const Value> read(Call call, int wait_ms) {
    return rows_of(call, "CALL graft.outbox.read($reader, $routes, $stream, $acknowledged, $floor, $records, $wait)",
                   {member("reader", make_string(reader_)), member("routes", make_string(routes_text_)),
                    member("stream", make_int(stream_)), member("acknowledged", make_int(acknowledged_)),
                    member("floor", make_int(std::max(floor_, clock_floor()))),
                    member("records", make_int(batch_size_)), member("wait", make_int(wait_ms))});
  }

  void report_snapshot(Call call) {
    for (const Value& row :
         rows_of(call, "CALL graft.outbox.status() YIELD reader, snapshot WHERE reader = $reader RETURN snapshot",
                 {member("reader", make_string(reader_))})) {
      const std::string_view progress = view(items(row)[0]);
      is_snapshot_done_ = progress == "done";
      const std::string report = fmt::format("The snapshot is {}", progress);
      host_.notice("snapshot", progress.contains("retrying") ? report : "");
      if (wants_snapshot_) host_.log(GRAFT_LOG_INFO, report);
    }
    next_report_ = Clock::now() + std::chrono::seconds(5);
  }

  Host host_;
  bolt::Config config_;
  bolt::Client client_{config_};
  bolt::Writer packed_;
  Routes routes_;
  std::string reader_;
  bool wants_snapshot_;
  int64_t batch_size_;
  milliseconds interval_;

  std::string routes_text_;  // empty while not registered
  int64_t stream_ = 0;
  int64_t acknowledged_ = 0;  // this and the next two are publish sequences
  int64_t given_ = 0;
  int64_t floor_ = 0;
  uint64_t given_records_ = 0;
  bool is_owed_ = false;
  bool is_snapshot_done_ = false;
  Clock::time_point next_read_;
  Clock::time_point next_report_;
};

}  // namespace

const graft_plugin* outbox_source() { return source<Outbox>(); }
const graft_plugin* outbox_probe() { return source_probe<Outbox>(); }

}  // namespace graft::neo4j
