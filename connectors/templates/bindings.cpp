#include "bindings.hpp"

#include <algorithm>

namespace graft::neo4j {
namespace {

Column& column_for(std::vector<Column>& columns, const Binding& binding) {
  auto column = std::ranges::find(columns, binding.part, &Column::part);
  if (column == columns.end()) column = columns.insert(column, Column{binding.part});
  if (!std::ranges::contains(column->variables, binding.variable)) column->variables.push_back(binding.variable);
  return *column;
}

// `WITH a, event` only hands the variable on. It is the same in every row, so it cannot change a grouping either.
bool is_handed_on(Tokens clause, size_t index) {
  if (!clause.front().is("WITH") || clause[index].depth != 0) return false;
  const bool starts_item = index == 1 || clause[index - 1].is(",") || (index == 2 && clause[1].is("DISTINCT"));
  return starts_item && (index + 1 == clause.size() || clause[index + 1].is_any({",", "WHERE", "ORDER", "LIMIT"}));
}

}  // namespace

std::vector<Column> columns_used(std::span<const Tokens> clauses, std::span<const Binding> bindings) {
  std::vector<Column> columns;
  for (const Tokens clause : clauses) {
    for (size_t index = 1; index < clause.size(); ++index) {
      if (!clause[index].is_name()) continue;
      const auto binding = std::ranges::find(bindings, clause[index].name(), &Binding::variable);
      // One dot makes it a property's name; two make it the end of a range.
      const bool is_property = index > 1 && clause[index - 1].is(".") && !clause[index - 2].is(".");
      if (binding == bindings.end() || is_property) continue;
      Column& column = column_for(columns, *binding);
      if (index + 2 < clause.size() && clause[index + 1].is(".") && clause[index + 2].is_name()) {
        const std::string field = clause[index + 2].name();
        if (!std::ranges::contains(column.fields, field)) column.fields.push_back(field);
      } else if (!is_handed_on(clause, index)) {
        column.is_whole = true;
      }
    }
  }
  return columns;
}

std::vector<Column> all_columns(std::span<const Binding> bindings) {
  std::vector<Column> columns;
  for (const Binding& binding : bindings) column_for(columns, binding).is_whole = true;
  return columns;
}

std::optional<size_t> column_named(std::span<const Column> columns, const Token& token) {
  for (size_t index = 0; index < columns.size() && token.is_name(); ++index) {
    if (std::ranges::contains(columns[index].variables, token.name())) return index;
  }
  return std::nullopt;
}

}  // namespace graft::neo4j
