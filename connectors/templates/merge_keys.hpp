// Proves of some templates that running them again for the same keys changes nothing.
#pragma once

#include "bindings.hpp"

namespace graft::neo4j {

struct FieldPath {
  size_t column;
  std::vector<std::string> names;  // none for the whole part

  bool operator==(const FieldPath&) const = default;
};

// The fields that the template matches on, if a record that equals an earlier one in all of them is sure to find all
// that it merges, whichever records came between. That holds when:
// - every clause is MERGE or ON CREATE SET, so nothing is ever taken away;
// - each MERGE is one node, or one relationship between merged nodes, found by values of the record alone;
// - ON CREATE SET writes single properties that no MERGE matches on, so what matched once matches for ever;
// - no MERGE can create a second match for another, which would then need relationships of its own.
std::optional<std::vector<FieldPath>> merge_keys(std::span<const Tokens> clauses, std::span<const Column> columns);

// Whether, beyond that, running each clause for all records in turn equals running all clauses for each record: no two
// MERGEs can make the same element, and ON CREATE SET gives its own element values of the record alone.
bool merges_independently(std::span<const Tokens> clauses, std::span<const Column> columns);

}  // namespace graft::neo4j
