// Makes the records of Neo4j's source connector of what db.cdc.query gives.
#pragma once

#include "connectors/neo4j/values/payload_writer.hpp"
#include "graft/outputs.hpp"
#include "selectors.hpp"

namespace graft::neo4j {

// `row` is a list of id, txId, seq, metadata and event, in the arena. Each topic that wants it gets one record.
void add_cdc_records(const Value& row, const CaptureTopics& topics, PayloadMode mode, Arena arena,
                     ArenaVector<Record>& records);

}  // namespace graft::neo4j
