#include "sink.hpp"

#include <fmt/format.h>

#include "connectors/bolt/reader.hpp"
#include "graft/plugin.hpp"
#include "plugins/support/json.hpp"
#include "transaction.hpp"

namespace graft::neo4j {
namespace {

// The items that a transform made of one record count as one, because the host cannot part them.
size_t record_count(std::span<const Item> all) {
  const bool is_one = !all.empty() && all.front().span == all.back().span && all.front().offset == all.back().offset;
  return is_one ? 1 : all.size();
}

}  // namespace

Options Sink::options() {
  Options all = bolt::connection_options();
  const Options own{
      Option::text("source.id.label", "The label of nodes that are known by their id in a source.")
          .fallback("SourceEvent"),
      Option::text("source.id.property", "The property that holds that id.").fallback("sourceId"),
  };
  for (const Options& more : {TemplateSet::options(), own, Positions::options()}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

Sink::Sink(const Settings& settings, Host host)
    : host_(host), config_(bolt::read_config(settings)), positions_(settings, host), templates_(settings, host) {}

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
  bool is_whole = true;
  for (Run& run : runs) {
    if (run.source == nullptr) throw fatal("this build of the Neo4j sink cannot write graph changes");
    run.start = parameters_.size();
    run.rows = templates_.rows().write(call, run.source->cypher, batch, run.first, run.count, parameters_);
    run.size = parameters_.size() - run.start;
    is_whole = is_whole && run.rows.rejected == 0;
  }
  return is_whole;
}

void Sink::write(Call call, const Batch& batch) {
  templates_.review(call, client_);
  std::vector<Run> runs = cut_into_runs(batch);
  bolt::Connection& connection = client_.connection(call);
  if (!encode(call, batch, runs, connection.dialect())) return;

  const size_t records = record_count(items(batch));
  try {
    Transaction transaction(call, connection, host_.connector(), moves_of(spans(batch)));
    for (Run& run : runs) {
      if (run.rows.sent != 0) run.place = transaction.run(run.source->cypher.statement(), parameters_of(run), records);
    }
    transaction.commit();
  } catch (const bolt::Failure& failure) {
    for (const Run& run : runs) {
      if (run.place == failure.statement()) templates_.blame(call, client_, *run.source, failure);
    }
    throw;
  }
  for (const Run& run : runs) templates_.count(run.rows);
}

std::string Sink::explain(Call call, const Batch& batch) {
  templates_.check_text();
  std::vector<Run> runs = cut_into_runs(batch);
  std::string explanation;
  if (!encode(call, batch, runs, bolt::Dialect::utc)) return explanation;
  for (const Run& run : runs) {
    if (run.rows.sent == 0) continue;
    const Value parameters = bolt::Reader(parameters_of(run), call.arena()).value();
    explanation += fmt::format("{}\n{}\n", run.source->cypher.statement(), to_json(parameters));
  }
  return explanation;
}

}  // namespace graft::neo4j

GRAFT_PLUGINS(graft::sink<graft::neo4j::Sink>())
