// The connection keys of the two generations of Neo4j's connector, which its sinks and sources share.
#pragma once

#include "graft/options.hpp"
#include "graft/outputs.hpp"

namespace graft::neo4j {

// Legacy is Kafka Connect Neo4j up to 5.0; current is the Neo4j Connector for Kafka from 5.1.
enum class Generation : uint8_t { legacy, current };

// Declared, so that a config that has it is neither refused as a near spelling nor warned about.
constexpr Option without_effect(const char* name) { return Option::text(name, "Accepted, and has no effect."); }

Options connection_keys(Generation generation);

// Sets the Bolt options under `prefix`, such as `sink.`.
void translate_connection(Generation generation, const Settings& own, std::string_view prefix, Translation& native);

}  // namespace graft::neo4j
