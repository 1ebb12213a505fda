#include "sink.hpp"

#include <fmt/format.h>

#include "connectors/bolt/reader.hpp"
#include "graft/probe.hpp"
#include "plugins/support/json.hpp"
#include "transaction.hpp"

namespace graft::neo4j {

Options Sink::options() {
  Options all = bolt::connection_options();
  for (const Options& more : {TemplateSet::options(), GraphWriter::options(), Positions::options()}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

Sink::Sink(const Settings& settings, Host host)
    : host_(host),
      config_(bolt::read_config(settings)),
      positions_(settings, host),
      templates_(settings, host),
      graph_(settings, host, config_, client_),
      scan_(settings) {}

void Sink::open(Call call, uint32_t /*traits*/) { probe(call); }

void Sink::probe(Call call) {
  templates_.check_text();
  // Logging on does not show whether the database exists.
  bolt::Connection& connection = client_.connection(call);
  connection.begin();
  connection.rollback();
  connection.sync(call);
  host_.log(GRAFT_LOG_INFO, fmt::format("connected to {} at {}", connection.server(), connection.address().name()));
  templates_.check(call, client_);
}

std::vector<Sink::Run> Sink::cut_into_runs(const Batch& batch) const {
  std::vector<Run> runs;
  const Record* previous = nullptr;
  for (size_t index = 0; index < batch.item_count; ++index) {
    const Record* record = batch.items[index].record;
    const NamedTemplate* source = nullptr;
    if (record != nullptr) {
      const bool is_same_topic = previous != nullptr && view(previous->topic) == view(record->topic);
      source = is_same_topic ? runs.back().source : &templates_.for_topic(view(record->topic));
    }
    if (runs.empty() || runs.back().source != source) runs.push_back({source, index, 0});
    ++runs.back().count;
    previous = record;
  }
  return runs;
}

// False if an item was rejected: nothing may be written then.
bool Sink::encode(Call call, const Batch& batch, std::span<Run> runs, bolt::Dialect dialect) {
  parameters_.reset(dialect);
  bool is_whole = graph_.check(call, batch);
  for (Run& run : runs) {
    if (run.source == nullptr) continue;
    run.start = parameters_.size();
    run.rows = templates_.rows().write(call, run.source->cypher, batch, run.first, run.count, parameters_);
    run.size = parameters_.size() - run.start;
    is_whole = is_whole && run.rows.rejected == 0;
  }
  return is_whole;
}

// The server may not have noticed that a connection is lost, and then keeps that transaction's locks.
void Sink::write(Call call, const Batch& batch) {
  try {
    if (has_lost_connection_)
      end_abandoned_transactions(call, client_.connection(call), host_.connector(), moves_of(spans(batch)));
    has_lost_connection_ = false;
    write_batch(call, batch);
  } catch (const bolt::Failure&) {
    throw;
  } catch (const Error& error) {
    has_lost_connection_ = error.status() == GRAFT_RETRY;
    throw;
  }
}

void Sink::write_batch(Call call, const Batch& batch) {
  templates_.review(call, client_);
  std::vector<Run> runs = cut_into_runs(batch);
  const bool has_changes = std::ranges::contains(runs, nullptr, &Run::source);
  if (has_changes) graph_.prepare(call, batch);
  bolt::Connection& connection = client_.connection(call);
  if (!encode(call, batch, runs, connection.dialect())) return;
  if (has_changes && runs.size() == 1) return graph_.write(call, batch);

  try {
    for (bool is_written = false; !is_written;) is_written = write_runs(call, batch, runs, connection);
  } catch (const bolt::Failure& failure) {
    for (const Run& run : runs) {
      if (run.place == failure.statement()) templates_.blame(call, client_, *run.source, failure);
    }
    throw;
  }
  for (const Run& run : runs) templates_.count(run.rows);
}

// False if the graph changes have to be planned again.
bool Sink::write_runs(Call call, const Batch& batch, std::span<Run> runs, bolt::Connection& connection) {
  const size_t records = record_count(items(batch));
  Transaction transaction(call, connection, host_.connector(), moves_of(spans(batch)));
  Findings findings;
  auto unanswered = runs.begin();
  for (Run& run : runs) {
    if (run.source == nullptr) {
      transaction.sync();
      for (; &*unanswered != &run; ++unanswered) unanswered->place.reset();
      if (!graph_.write_within(transaction, items(batch).subspan(run.first, run.count), findings)) return false;
    } else if (run.rows.sent != 0) {
      run.place = transaction.run(run.source->cypher.statement(), parameters_of(run), records);
    }
  }
  transaction.commit();
  graph_.report(batch, findings);
  return true;
}

std::string Sink::explain(Call call, const Batch& batch) {
  templates_.check_text();
  std::vector<Run> runs = cut_into_runs(batch);
  std::string explanation;
  if (!encode(call, batch, runs, bolt::Dialect::utc)) return explanation;
  for (const Run& run : runs) {
    if (run.source == nullptr) explanation += graph_.explain(call, items(batch).subspan(run.first, run.count));
    if (run.rows.sent == 0) continue;
    const Value parameters = bolt::Reader(parameters_of(run), call.arena()).value();
    explanation += fmt::format("{}\n{}\n", run.source->cypher.statement(), to_json(parameters));
  }
  return explanation;
}

}  // namespace graft::neo4j

GRAFT_PLUGINS(graft::sink<graft::neo4j::Sink>(), graft::sink_probe<graft::neo4j::Sink>(),
              graft::neo4j::copy_inspector())
