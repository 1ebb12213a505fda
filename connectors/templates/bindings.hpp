// The variables through which a template sees a record, and how much of each part it can see.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tokens.hpp"

namespace graft::neo4j {

enum class Part : uint8_t { value, key, header, timestamp };

struct Binding {
  std::string variable;
  Part part;
};

// A part of the record that is sent.
struct Column {
  Part part;
  std::vector<std::string> variables;
  bool is_whole = false;
  std::vector<std::string> fields;  // unless whole: all that the template reads of a map
};

// Only the parts that the clauses mention.
std::vector<Column> columns_used(std::span<const Tokens> clauses, std::span<const Binding> bindings);

// Every part, whole.
std::vector<Column> all_columns(std::span<const Binding> bindings);

std::optional<size_t> column_named(std::span<const Column> columns, const Token& token);

}  // namespace graft::neo4j
