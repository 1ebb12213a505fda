#include "statements.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "connectors/bolt/connection.hpp"
#include "connectors/cypher/quoting.hpp"
#include "connectors/cypher/statement.hpp"
#include "connectors/neptune/mapping/stored_values.hpp"

namespace graft::opencypher {
namespace {

// The SET takes the vertex's lock, so what is compared after it cannot change.
constexpr std::string_view guard = R"(UNWIND $rows AS row MATCH (o) WHERE id(o) = row[0]
SET o.storedAt = o.storedAt
WITH o, row WHERE o.epoch = row[1] AND o.offset = row[2] RETURN id(o))";

constexpr std::string_view holders = R"(UNWIND $rows AS row MATCH (a)-[e]->(b) WHERE id(b) = row AND e.{} = true
WITH row, collect([id(e), type(e), id(a)]) AS found UNWIND found[0..{}] AS one
RETURN one[0], [one[1]], one[2], row, ['{}'])";

void send_rows(const Send& send, std::string_view cypher, const auto& rows, auto write_row) {
  if (std::ranges::empty(rows)) return;
  bolt::Writer out;
  out.map(1);
  out.string("rows");
  out.list(std::ranges::size(rows));
  for (const auto& row : rows) write_row(out, row);
  send(cypher, out.bytes());
}

std::string vertices_of(std::string_view match, bool wants_values) {
  return fmt::format("MATCH {} RETURN id(n), labels(n), '' AS a, '' AS b, {}(n)", match,
                     wants_values ? "properties" : "keys");
}

std::string edges_where(std::string_view condition) {
  return fmt::format("MATCH (a)-[e]->(b){}{} RETURN id(e), [type(e)], id(a), id(b), properties(e)",
                     condition.empty() ? "" : " WHERE ", condition);
}

// A merge is known to be new.
void send_flat(const graph::Statement& statement, const Send& send) {
  static const graph::Target unused;
  send_rows(send, cypher::statement_text(statement, {.expects_no_match = statement.shape->operation == GRAFT_MERGE}),
            std::views::iota(size_t{0}, statement.rows.size()),
            [&](bolt::Writer& out, size_t number) { cypher::write_row(out, statement, number, unused); });
}

// Labels are removed after the new ones are set, because a vertex cannot be without one.
void send_together(const graph::Shape& shape, std::span<const graph::Row> rows, const Send& send) {
  graph::Shape adding = shape;
  adding.removed_labels.clear();
  graph::Statement statement{.shape = &adding, .rows = {rows.begin(), rows.end()}};
  send_flat(statement, send);
  if (shape.operation != GRAFT_UPDATE || shape.removed_labels.empty()) return;
  const graph::Shape removing{
      .operation = GRAFT_UPDATE, .identity = shape.identity, .removed_labels = shape.removed_labels};
  statement.shape = &removing;
  for (graph::Row& row : statement.rows) row.properties = &removing.properties;
  send_flat(statement, send);
}

}  // namespace

void send_lookups(const neptune::Lookups& lookups, const Send& send) {
  const auto write_id = [](bolt::Writer& out, std::string_view id) { out.string(id); };
  send_rows(send, vertices_of("(n) WHERE id(n) IN $rows", lookups.wants_values), lookups.vertices, write_id);
  send_rows(send, edges_where("id(e) IN $rows"), lookups.edges, write_id);

  std::map<std::string, std::vector<neptune::Between>> by_condition;
  for (const neptune::Between& each : lookups.between) {
    std::vector<std::string_view> parts;
    if (!each.from.empty()) parts.emplace_back("id(a) = row[0]");
    if (!each.to.empty()) parts.emplace_back("id(b) = row[1]");
    if (!each.type.empty()) parts.emplace_back("type(e) = row[2]");
    by_condition[fmt::format("{}", fmt::join(parts, " AND "))].push_back(each);
  }
  for (const auto& [condition, rows] : by_condition) {
    send_rows(send, "UNWIND $rows AS row " + edges_where(condition), rows,
              [](bolt::Writer& out, const auto& each) { cypher::write_names(out, {each.from, each.to, each.type}); });
  }
  for (const auto& [most, held] : lookups.holders) {
    send_rows(send, fmt::format(holders, GRAFT_HELD, most, GRAFT_HELD), held, write_id);
  }
  for (const std::string_view label : lookups.samples) {
    send(fmt::format("{} LIMIT {}", vertices_of(fmt::format("(n:{})", cypher::quote(label)), false),
                     neptune::sample_size),
         bolt::Connection::no_parameters);
  }
}

std::string scan_statement(uint8_t entity, int64_t skipped) {
  const std::string all = entity == GRAFT_NODE ? vertices_of("(n)", true) : edges_where("");
  return skipped == 0 ? all : fmt::format("{} SKIP {}", all, skipped);
}

neptune::Element read_element(const Value& row, Arena arena) {
  const auto cells = items(row);
  if (cells.size() != 5) throw fatal("cannot read the server's reply: a row has other columns than were asked for");
  const auto text_of = [](const Value& cell) { return cell.kind == GRAFT_STRING ? view(cell) : ""; };
  graph::NameSet labels;
  std::ranges::transform(items(cells[1]), std::back_inserter(labels), text_of);
  ArenaVector<Member> properties(arena, cells[4].size);
  const auto keep = [&](const Member& each) {
    if (view(each.name) != neptune::id_key) properties.push_back(each);
  };
  std::ranges::for_each(members(cells[4]), keep);
  for (const Value& name : items(cells[4])) keep(member(text_of(name), make_bool(true)));
  return {text_of(cells[0]), arena.copy(std::string_view(neptune::joined_labels(labels))), text_of(cells[2]),
          text_of(cells[3]), properties.span()};
}

void send_guards(std::span<const neptune::Guard> guards, const Send& send) {
  send_rows(send, guard, guards, [](bolt::Writer& out, const neptune::Guard& each) {
    out.list(3);
    out.string(each.id);
    out.integer(each.epoch);
    out.integer(each.offset);
  });
}

// Rows that have to see each other's writes go one by one.
void send_plan(const graph::Plan& plan, const Send& send) {
  for (const graph::Statement& statement : plan.statements) {
    const size_t step = statement.is_ordered ? 1 : statement.rows.size();
    for (size_t first = 0; first < statement.rows.size(); first += step) {
      send_together(*statement.shape, std::span(statement.rows).subspan(first, step), send);
    }
  }
}

}  // namespace graft::opencypher
