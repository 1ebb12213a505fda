#include "connectors/graph/row_order.hpp"

#include <algorithm>

#include "connectors/graph/values.hpp"

namespace graft::graph {
namespace {

void sort_by_key(std::vector<Row>& rows, size_t key) {
  using Entry = std::pair<Value, uint32_t>;
  std::vector<Entry> order;
  order.reserve(rows.size());
  for (const Row& row : rows) order.emplace_back(*row.keys[key], static_cast<uint32_t>(order.size()));
  const auto less = [](const Value& left, const Value& right) {
    if (left.kind != right.kind) return left.kind < right.kind;
    if (left.kind == GRAFT_STRING) return view(left) < view(right);
    return left.kind == GRAFT_INT && left.as.integer < right.as.integer;
  };
  std::ranges::stable_sort(order, less, &Entry::first);
  std::vector<Row> sorted;
  sorted.reserve(order.size());
  for (const auto& [value, index] : order) sorted.push_back(rows[index]);
  rows = std::move(sorted);
}

size_t count_groups(const Statement& statement) {
  size_t count = 0;
  for (size_t row = 0; row < statement.rows.size(); row = end_of_group(statement, row, statement.rows.size())) ++count;
  return count;
}

}  // namespace

size_t end_of_group(const Statement& statement, size_t first, size_t limit) {
  const size_t side = statement.shared_end.value();
  const auto keys = [&](size_t row) {
    const Shape& shape = *statement.shape;
    return std::span(statement.rows[row].keys + shape.first_key_of(side), shape.ends[side].node.keys.size());
  };
  const auto same = [](const Value* one, const Value* other) { return same_key(*one, *other); };
  size_t end = first + 1;
  while (end < limit && std::ranges::equal(keys(first), keys(end), same)) ++end;
  return end;
}

void arrange_rows(Statement& statement, const Target& target) {
  const Shape& shape = *statement.shape;
  if (statement.is_ordered || shape.key_count() == 0) return;
  sort_by_key(statement.rows, 0);
  const auto is_matched = [](const EndShape& end) { return end.mode == GRAFT_END_MATCH && !end.node.keys.empty(); };
  if (statement.rows.size() < target.rows_for_columns || !std::ranges::all_of(shape.ends, is_matched)) return;

  statement.shared_end = 0;
  Statement by_to = statement;
  by_to.shared_end = 1;
  sort_by_key(by_to.rows, shape.first_key_of(1));
  const size_t from_count = count_groups(statement);
  const size_t to_count = count_groups(by_to);
  if (4 * std::min(from_count, to_count) > 3 * statement.rows.size()) {
    statement.shared_end.reset();
  } else if (to_count < from_count) {
    statement = std::move(by_to);
  }
}

}  // namespace graft::graph
