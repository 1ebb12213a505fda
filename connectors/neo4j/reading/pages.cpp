#include "pages.hpp"

#include <fmt/format.h>

#include <cstring>

namespace graft::neo4j {
namespace {

constexpr int64_t ids_per_page = 1000;

// The bytes of a cursor.
struct Place {
  int64_t entity = GRAFT_NODE;
  int64_t next = 0;
  int64_t highest = -1;
};

std::string is_users(std::string_view node) {
  return fmt::format("NOT ({0}:GraftOffset OR {0}:GraftOutbox OR {0}:GraftReader)", node);
}

// The LIMIT keeps the filters from drawing the planner away from the seek by id.
std::string page_statement(bool has_nodes, const PageColumns& columns) {
  if (has_nodes) {
    return fmt::format("MATCH (n) WHERE id(n) IN range($first, $last) WITH n LIMIT {} WHERE {} RETURN {}", ids_per_page,
                       is_users("n"), columns.of_node);
  }
  return fmt::format(
      "MATCH (a)-[r]->(b) WHERE id(r) IN range($first, $last) WITH a, r, b LIMIT {} WHERE {} AND {} RETURN {}",
      ids_per_page, is_users("a"), is_users("b"), columns.of_relationship);
}

int64_t highest_id(Call call, bolt::Connection& connection, bool of_nodes) {
  const std::string cypher = fmt::format("MATCH {} RETURN coalesce(max(id(x)), -1)", of_nodes ? "(x)" : "()-[x]->()");
  return items(connection.query(call, cypher).rows.at(0))[0].as.integer;
}

}  // namespace

Page read_page(Call call, bolt::Client& client, const PageColumns& columns, Text& cursor) {
  Place place;
  if (cursor.size == sizeof place) std::memcpy(&place, cursor.data, sizeof place);
  Page page{place.entity == GRAFT_NODE};
  bolt::Connection& connection = client.connection(call);
  try {
    if (place.next == 0) place.highest = highest_id(call, connection, page.has_nodes);
    bolt::Writer parameters;
    parameters.members(std::array{member("first", make_int(place.next)),
                                  member("last", make_int(place.next + ids_per_page - 1)),
                                  member("given", columns.parameter)});
    page.rows = connection.query(call, page_statement(page.has_nodes, columns), parameters.bytes()).rows;
  } catch (const bolt::Failure& failure) {
    // Somebody deleted an element while it was being read.
    if (failure.code().ends_with(".EntityNotFound")) throw retry(failure.what());
    throw;
  }
  place.next += ids_per_page;
  if (place.next > place.highest) place = {place.entity + 1};
  cursor = place.entity > GRAFT_RELATIONSHIP
               ? Text{}
               : Text{reinterpret_cast<const char*>(call.arena().make(place)), sizeof place};
  return page;
}

}  // namespace graft::neo4j
