// The connection keys of the two generations of Neo4j's connector, which its sinks and sources share.
#pragma once

#include "graft/options.hpp"
#include "graft/outputs.hpp"
#include "plugins/support/preset_keys.hpp"

namespace graft::neo4j {

// Legacy is Kafka Connect Neo4j up to 5.0; current is the Neo4j Connector for Kafka from 5.1.
enum class Generation : uint8_t { legacy, current };

Options connection_keys(Generation generation);
Options after_connection_keys(Generation generation, const Options& own);

// Keys that the user left alone leave Graft's defaults too: its batches are far larger than the connectors'.
void copy_if_set(const Settings& own, Translation& native,
                 std::initializer_list<std::pair<std::string_view, std::string_view>> keys_and_options);

// Sets the Bolt options under `prefix`, such as `sink.`.
void translate_connection(Generation generation, const Settings& own, std::string_view prefix, Translation& native);

}  // namespace graft::neo4j
