// Makes records in the Streams format of an entry that the extension wrote.
//
// An entry is a row of PackStream values. A name is an index into `names`.
//   entry:        records txId timestamp username firstEvent txEvents [names] [[label [keys]]] record*
//   record:       kind topic-name (node | relationship | message)
//   kind:         0 to 2 for a node that is created, updated or deleted; 3 to 5 for a relationship; 6 for a message;
//                 7 to 9 for a relationship that a snapshot may publish too
//   node:         id, labels for before and for after where they exist, states
//   relationship: id type-name, (id labels properties) for each end, states
//   message:      partition key payload
//   states:       properties; an update has those that it left alone, then the rest of before and of after
//   labels:       count name*
//   properties:   count (name type-name value)*
#pragma once

#include "graft/outputs.hpp"

namespace graft::neo4j {

struct EntryOrigin {
  std::string_view hostname;
  int64_t stream;
  int64_t first_sequence;
  bool has_snapshot = true;
};

// The records point into `entry`, the origin's host name and the arena. Returns how many there were.
int64_t add_entry_records(std::string_view entry, const EntryOrigin& origin, Arena arena, ArenaVector<Record>& records);

}  // namespace graft::neo4j
