// The sink plugin `neo4j`.
#pragma once

#include "connectors/templates/template_set.hpp"
#include "graph_writer.hpp"
#include "positions.hpp"
#include "scan.hpp"

namespace graft::neo4j {

class Sink {
 public:
  static constexpr const char* name = "neo4j";
  static constexpr const char* doc = "Writes to Neo4j over Bolt: records through Cypher templates, and graph changes.";
  static constexpr uint32_t flags = GRAFT_TAKES_RECORDS | GRAFT_TAKES_CHANGES;
  static Options options();

  Sink(const Settings& settings, Host host);

  void open(Call call, uint32_t traits);
  void probe(Call call);
  void probe_lookups(Call call, std::span<const Identity> nodes) { graph_.advise(call, nodes); }
  void load(Call call, std::span<Position> positions) { positions_.load(call, client_, positions); }
  void claim(Call call, std::span<const Position> seen, std::span<const Position> wanted) {
    positions_.claim(call, client_, seen, wanted);
  }
  void write(Call call, const Batch& batch);
  std::string explain(Call call, const Batch& batch);
  std::span<const Change> scan(Call call, Text& cursor) { return scan_.next_page(call, client_, cursor); }

 private:
  // Neighbouring items that have one template, or that are all graph changes.
  struct Run {
    const NamedTemplate* source;  // null for graph changes
    size_t first;
    size_t count;

    // Of a template: its stretch of `parameters_`, and its place in the transaction.
    size_t start = 0;
    size_t size = 0;
    RowCounts rows;
    std::optional<size_t> place;
  };

  void write_batch(Call call, const Batch& batch);
  std::vector<Run> cut_into_runs(const Batch& batch) const;
  bool encode(Call call, const Batch& batch, std::span<Run> runs, bolt::Dialect dialect);
  bool write_runs(Call call, const Batch& batch, std::span<Run> runs, bolt::Connection& connection);
  std::string_view parameters_of(const Run& run) const { return parameters_.bytes().substr(run.start, run.size); }

  Host host_;
  bolt::Config config_;
  bolt::Client client_{config_};
  Positions positions_;
  TemplateSet templates_;
  GraphWriter graph_;
  Scan scan_;
  bolt::Writer parameters_;
  bool has_lost_connection_ = false;
};

}  // namespace graft::neo4j
