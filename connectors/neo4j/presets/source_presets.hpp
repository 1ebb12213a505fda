// Neo4j's sources under the keys that users of its connector and of the Streams plugin have.
#pragma once

#include "graft/options.hpp"
#include "graft/outputs.hpp"

namespace graft::neo4j {

struct CurrentSource {
  static constexpr const char* name = "org.neo4j.connectors.kafka.source.Neo4jConnector";
  static constexpr const char* doc = "Reads Neo4j, with the keys of the Neo4j Connector for Kafka 5.1 and later.";
  static constexpr uint32_t flags = GRAFT_FOR_SOURCE;
  static Options options();
  static void translate(const Settings& own, const Settings& common, Translation& native);
};

struct LegacySource {
  static constexpr const char* name = "streams.kafka.connect.source.Neo4jSourceConnector";
  static constexpr const char* doc = "Polls Neo4j with a query, with the keys of Kafka Connect Neo4j up to 5.0.";
  static constexpr uint32_t flags = GRAFT_FOR_SOURCE;
  static Options options();
  static void translate(const Settings& own, const Settings& common, Translation& native);
};

struct StreamsSource {
  static constexpr const char* name = "Neo4jStreamsSource";
  static constexpr const char* doc =
      "Reads the outbox of Graft's Neo4j extension, with the routing keys of the Streams plugin.";
  static constexpr uint32_t flags = GRAFT_FOR_SOURCE;
  static Options options();
  static void translate(const Settings& own, const Settings& common, Translation& native);
};

}  // namespace graft::neo4j
