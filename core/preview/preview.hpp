// Takes sample records through a connector's own chains, with neither Kafka nor a database.
#pragma once

#include "core/config/connector_plan.hpp"
#include "core/plugin/registry.hpp"
#include "core/preview/graph.hpp"
#include "core/preview/samples.hpp"

namespace graft::core::preview {

struct Limits {
  // Whether a converter may ask its server, such as a schema registry, about samples that are given as bytes.
  bool may_ask_servers = false;
  int64_t graph_bytes = INT64_MAX;
  std::stop_token stop;
};

// Records count from 1.
struct BadSample {
  size_t record;
  int line;
  std::string topic;
  std::string_view stage;
  std::string_view plugin;
  std::string cause;
};

struct Statements {
  std::string_view sink;
  std::string text;
};

// A kind of node that one of the plan's sinks has to find.
struct Lookup {
  size_t sink;
  std::vector<std::string> labels;
  std::vector<std::string> keys;

  auto operator<=>(const Lookup&) const = default;
};
Lookup lookup_of(size_t sink, const Identity& identity);

struct Outcome {
  size_t records = 0;
  std::optional<Graph> graph;
  std::vector<Statements> statements;
  std::vector<SampleRecord> messages;  // of a source, as Kafka would get them
  std::vector<BadSample> bad;
  std::vector<size_t> dropped;    // records of which nothing was left to write
  std::vector<size_t> unmatched;  // records with a change that matched nothing
  std::vector<std::string> notes;
  std::set<Lookup> lookups;
};

// Writes nowhere. Throws std::invalid_argument for samples that do not suit the connector, and an Error for what would
// fail its task.
Outcome run(const Registry& registry, ConnectorPlan plan, std::span<const SampleRecord> samples, const Limits& limits);

}  // namespace graft::core::preview
