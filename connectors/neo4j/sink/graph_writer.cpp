#include "graph_writer.hpp"

#include <fmt/format.h>

#include <mutex>
#include <numeric>
#include <thread>

namespace graft::neo4j {
namespace {

constexpr size_t least_lane_items = 500;

// While lanes run, a third transaction holds the positions' locks and waits for them. The server cannot see that wait,
// so it would never find a deadlock that runs through it and some other client.
constexpr int64_t lane_timeout_ms = 60'000;

bolt::Config for_lanes(bolt::Config config) {
  if (config.transaction_timeout == 0) config.transaction_timeout = lane_timeout_ms;
  return config;
}

// Writing it would give the element another identity, and later changes would miss it or hit a stranger.
void protect_source_id(const Change& change, std::string_view property) {
  if (change.identity.by != GRAFT_BY_SOURCE_ID) return;
  const Value* value = find(properties(change), property);
  if (value == nullptr || (value->kind == GRAFT_STRING && view(*value) == view(change.identity.id))) return;
  throw bad_record(
      fmt::format("the element has a property {} of its own, where its source id is kept. Give "
                  "sink.source.id.property a name that the source does not use",
                  property));
}

struct LaneResult {
  Findings findings;
  bool is_committed = false;
  bool is_deadlocked = false;
  std::exception_ptr error;
};

// Each lane commits or fails by itself, so neither holds locks while it waits for the other.
std::array<LaneResult, 2> side_by_side(auto write_lane) {
  std::array<LaneResult, 2> results;
  const auto run = [&](size_t lane) {
    results[lane] = {};
    try {
      results[lane].is_committed = write_lane(lane, results[lane].findings);
    } catch (const bolt::Failure& failure) {
      results[lane].is_deadlocked = failure.code().ends_with(".DeadlockDetected");
      results[lane].error = std::current_exception();
    } catch (...) {
      results[lane].error = std::current_exception();
    }
  };
  std::jthread second(run, 1);
  run(0);
  second.join();
  // Lanes that share no node can still deadlock over the links between stored relationships. The loser goes again
  // alone.
  for (size_t lane = 0; lane < 2; ++lane) {
    if (results[lane].is_deadlocked) run(lane);
  }
  return results;
}

void throw_any(const std::array<LaneResult, 2>& results) {
  for (const LaneResult& result : results) {
    if (result.error) std::rethrow_exception(result.error);
  }
}

}  // namespace

Options GraphWriter::options() {
  return {
      Option::text("source.id.label", "The label of nodes that are known by their id in a source.")
          .fallback("SourceEvent"),
      Option::text("source.id.property", "The property that holds that id.").fallback("sourceId"),
      Option::boolean("lanes", "Write parts of a large batch that cannot meet on two connections side by side.")
          .fallback("true"),
  };
}

GraphWriter::GraphWriter(const Settings& settings, Host host, const bolt::Config& config, bolt::Client& client)
    : host_(host),
      uses_lanes_(settings.boolean("lanes")),
      client_(client),
      lane_config_(for_lanes(config)),
      schema_(settings, host) {}

bool GraphWriter::check(Call call, const Batch& batch) const {
  size_t passed = 0;
  call.for_each_input(batch.item_count, [&](size_t index) {
    for (const Change& change : changes(batch.items[index])) {
      graph::check_change(change);
      protect_source_id(change, schema_.target().source_property);
    }
    ++passed;
  });
  return passed == batch.item_count;
}

// A plan is void only when it has taught something that the next one knows, so this ends.
void GraphWriter::write(Call call, const Batch& batch) {
  Share unwritten{graph::ItemList(batch.item_count), std::vector<uint32_t>(batch.span_count)};
  std::iota(unwritten.items.begin(), unwritten.items.end(), 0);
  std::iota(unwritten.spans.begin(), unwritten.spans.end(), 0);
  // A further connection may be what failed, so the attempt after a failure goes without lanes.
  const bool may_split = uses_lanes_ && !std::exchange(lanes_failed_, false);
  for (bool is_written = false; !is_written;) {
    const auto start = std::chrono::steady_clock::now();
    std::string_view manner = "in one transaction";
    const graph::Steps steps(items(batch), schema_.target());
    const Attempt attempt{call, batch, steps};
    schema_.advise(steps.forms());
    std::optional<graph::Lanes> lanes;
    const bool splits = may_split && unwritten.items.size() == batch.item_count;
    if (splits && (lanes = graph::lanes_of_partitions(steps, least_lane_items))) {
      lanes_failed_ = true;
      manner = "in lanes of partitions";
      is_written = write_partitions(attempt, *std::move(lanes), unwritten);
    } else if (splits && (batch.traits & GRAFT_CONVERGES) != 0 &&
               (lanes = graph::lanes_of_records(steps, unwritten.items, least_lane_items))) {
      lanes_failed_ = true;
      manner = "in lanes of records";
      is_written = write_records(attempt, *std::move(lanes));
    } else {
      is_written = write_in_one(attempt, unwritten);
    }
    if (std::exchange(lanes_failed_, false)) host_.count("writes_in_lanes");

    host_.log(GRAFT_LOG_DEBUG,
              fmt::format("{} {} records of {} partitions {} in {} ms", is_written ? "wrote" : "must plan again for",
                          batch.item_count, batch.span_count, manner,
                          (std::chrono::steady_clock::now() - start) / std::chrono::milliseconds(1)));
  }
}

bool GraphWriter::commit(const Attempt& attempt, bolt::Client& client, const Share& share, Findings& findings) const {
  std::vector<Span> moved;
  for (const uint32_t span : share.spans) moved.push_back(attempt.batch.spans[span]);
  PlanSender sender(attempt.steps, share.items, schema_, forecast_, findings);
  Transaction transaction(attempt.call, client.connection(attempt.call), host_.connector(), moves_of(moved));
  return sender.send(transaction, PlanSender::Ending::commit);
}

bool GraphWriter::write_in_one(const Attempt& attempt, const Share& share) {
  Findings findings;
  const bool is_committed = commit(attempt, client_, share, findings);
  learn(findings);
  if (is_committed) report(attempt.batch, findings);
  return is_committed;
}

// Each lane moves the positions of its own partitions.
bool GraphWriter::write_partitions(const Attempt& attempt, graph::Lanes lanes, Share& unwritten) {
  std::array<Share, 2> shares{{{std::move(lanes.lanes[0])}, {std::move(lanes.lanes[1])}}};
  std::vector<uint8_t> lane_of_span(attempt.batch.span_count);
  for (const uint32_t item : shares[1].items) lane_of_span[attempt.batch.items[item].span] = 1;
  for (const uint32_t span : unwritten.spans) shares[lane_of_span[span]].spans.push_back(span);

  const auto results = side_by_side([&](size_t lane, Findings& findings) {
    return commit(attempt, lane == 0 ? client_ : lane_clients_[0], shares[lane], findings);
  });
  for (size_t lane = 0; lane < 2; ++lane) {
    learn(results[lane].findings);
    if (!results[lane].is_committed) continue;
    report(attempt.batch, results[lane].findings);
    for (const uint32_t span : shares[lane].spans) attempt.batch.spans[span].reached = attempt.batch.spans[span].next;
    unwritten = shares[1 - lane];
  }
  throw_any(results);
  return results[0].is_committed && results[1].is_committed;
}

// The transaction that moves the positions starts first and commits last, with the records that fit no lane.
bool GraphWriter::write_records(const Attempt& attempt, graph::Lanes lanes) {
  const Call call = attempt.call;
  const std::vector<Move> moves = moves_of(spans(attempt.batch));
  Transaction keeper(call, client_.connection(call), host_.connector(), moves);
  keeper.sync();
  std::mutex keeper_turn;
  const auto write_lane = [&](size_t lane, Findings& findings) {
    PlanSender sender(attempt.steps, lanes.lanes[lane], schema_, forecast_, findings);
    Transaction transaction(call, lane_clients_[lane].connection(call), host_.connector(), {}, moves);
    if (!sender.send(transaction, PlanSender::Ending::leave_open)) return false;
    // The lane now holds all its locks. If the keeper still has the positions, any later owner writes after this lane.
    std::unique_lock turn(keeper_turn);
    keeper.confirm();
    turn.unlock();
    transaction.commit();
    return true;
  };
  Findings total;
  while (true) {
    const auto results = side_by_side(write_lane);
    for (const LaneResult& result : results) {
      learn(result.findings);
      total.add(result.findings);
    }
    throw_any(results);
    if (!results[0].is_committed || !results[1].is_committed) {
      keeper.roll_back();
      return false;
    }
    auto next = graph::lanes_of_records(attempt.steps, lanes.rest, least_lane_items);
    if (!next) break;
    lanes = *std::move(next);
  }
  Findings findings;
  const bool is_committed =
      PlanSender(attempt.steps, lanes.rest, schema_, forecast_, findings).send(keeper, PlanSender::Ending::commit);
  learn(findings);
  total.add(findings);
  if (is_committed) report(attempt.batch, total);
  return is_committed;
}

bool GraphWriter::write_within(Transaction& transaction, std::span<const Item> items, Findings& total) {
  const graph::Steps steps(items, schema_.target());
  schema_.advise(steps.forms());
  Findings findings;
  const bool holds = PlanSender(steps, graph::all_items(steps), schema_, forecast_, findings)
                         .send(transaction, PlanSender::Ending::leave_open);
  learn(findings);
  total.add(findings);
  return holds;
}

void GraphWriter::learn(const Findings& findings) {
  forecast_.learn(findings);
  for (const graph::Names& labels : findings.labels_together) schema_.note_together(labels);
}

void GraphWriter::report(const Batch& batch, const Findings& findings) const {
  if (findings.unmatched_count == 0) return;
  host_.count("unmatched_changes", findings.unmatched_count);
  std::string examples;
  for (const auto& [item, change] : findings.unmatched_examples) {
    const Span& span = batch.spans[item->span];
    examples += fmt::format("{}the {} at topic {}, partition {}, offset {}", examples.empty() ? "" : "; ", change,
                            view(span.topic), span.partition, item->offset);
  }
  host_.log(GRAFT_LOG_WARNING, fmt::format("{} {} matched nothing: {}", findings.unmatched_count,
                                           findings.unmatched_count == 1 ? "change" : "changes", examples));
}

void GraphWriter::advise(Call call, std::span<const Identity> nodes) {
  std::vector<Change> merges;
  for (const Identity& node : nodes) merges.push_back(node_change(GRAFT_MERGE, node));
  const Item item{nullptr, merges.data(), static_cast<uint32_t>(merges.size())};
  schema_.read(call, client_.connection(call));
  schema_.advise(graph::Steps({&item, 1}, schema_.target()).forms());
}

std::string GraphWriter::explain(Call call, std::span<const Item> items) const {
  const graph::Steps steps(items, schema_.target());
  Findings findings;
  return PlanSender(steps, graph::all_items(steps), schema_, forecast_, findings).explain(call.arena());
}

}  // namespace graft::neo4j
