// Reads a whole database a page at a time, by ranges of ids: no transaction is long, and any page can be read again.
#pragma once

#include "connectors/bolt/client.hpp"

namespace graft::neo4j {

// What to return of a node `n`, and of a relationship `r` from `a` to `b`.
struct PageColumns {
  std::string_view of_node;
  std::string_view of_relationship;
  Value parameter{};  // as $given
};

struct Page {
  bool has_nodes = true;
  std::span<const Value> rows;  // valid until the client is used again
};

// Nodes, then relationships, without Graft's own. `cursor` is absent at the start and after the end.
Page read_page(Call call, bolt::Client& client, const PageColumns& columns, Text& cursor);

}  // namespace graft::neo4j
