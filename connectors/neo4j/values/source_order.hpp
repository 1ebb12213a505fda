// Where a change event stands in its database's history, and in the stream that published it.
#pragma once

#include "graft/arena.hpp"

namespace graft::neo4j {

inline constexpr std::string_view cdc_id_header = "neo4j.source.cdc.id";
inline constexpr std::string_view cdc_transaction_header = "neo4j.source.cdc.tx-id";
inline constexpr std::string_view cdc_position_header = "neo4j.source.cdc.tx-seq";

// On a relationship: "none" if its source takes no snapshot, "overlaps" if a snapshot may publish it too.
inline constexpr std::string_view snapshot_header = "graft.snapshot";

// graft.sequence, which holds <stream>:<sequence>.
Member sequence_header(int64_t stream, int64_t sequence, Arena arena);

// Of an event in either format. What it does not say is zero.
graft_order source_order(const Value& event, const Value& headers);

}  // namespace graft::neo4j
