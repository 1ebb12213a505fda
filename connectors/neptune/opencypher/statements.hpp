// Lookups, guards and plans in Neptune's openCypher, which has no subqueries that write.
#pragma once

#include <functional>

#include "connectors/neptune/writing/store.hpp"

namespace graft::opencypher {

// The parameters are packed for Bolt.
using Send = std::function<void(std::string_view cypher, std::string_view parameters)>;

// Each row that these statements give is an element.
void send_lookups(const neptune::Lookups& lookups, const Send& send);
std::string scan_statement(uint8_t entity, int64_t skipped);
neptune::Element read_element(const Value& row, Arena arena);

// One statement, which gives a row for each guard that holds.
void send_guards(std::span<const neptune::Guard> guards, const Send& send);

void send_plan(const graph::Plan& plan, const Send& send);

}  // namespace graft::opencypher
