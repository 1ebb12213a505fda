// The sink classes of Neo4j's own connectors. Each keeps its generation's meaning by setting options.
#pragma once

#include "graft/options.hpp"
#include "graft/outputs.hpp"

namespace graft::neo4j {

struct LegacySink {
  static constexpr const char* name = "streams.kafka.connect.sink.Neo4jSinkConnector";
  static constexpr const char* doc = "Writes to Neo4j, with the keys of Kafka Connect Neo4j 1.0 to 5.0.";
  static Options options();
  static void translate(const Settings& own, const Settings& common, Translation& native);
};

struct CurrentSink {
  static constexpr const char* name = "org.neo4j.connectors.kafka.sink.Neo4jConnector";
  static constexpr const char* doc = "Writes to Neo4j, with the keys of the Neo4j Connector for Kafka 5.1 and later.";
  static Options options();
  static void translate(const Settings& own, const Settings& common, Translation& native);
};

}  // namespace graft::neo4j
