// Just enough of Cypher's grammar to wrap a template: its tokens, and where its outermost clauses begin.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graft/error.hpp"

namespace graft::neo4j {

struct Token {
  enum class Kind : uint8_t { word, quoted_name, literal, parameter, symbol };

  Kind kind;
  int depth;  // brackets around it; a bracket is outside itself
  std::string_view text;

  // A keyword, in any letter case, or a symbol.
  bool is(std::string_view spelling) const;
  bool is_any(std::initializer_list<std::string_view> spellings) const;
  bool is_name() const { return kind == Kind::word || kind == Kind::quoted_name; }
  std::string name() const;
};

using Tokens = std::span<const Token>;

// Leaves out comments. Throws a fatal error for a quote, comment or bracket that is not closed.
std::vector<Token> tokenize(std::string_view cypher);

// Each starts with its keyword. ON CREATE SET … and UNION are clauses of their own.
std::vector<Tokens> split_clauses(Tokens tokens);

// At the commas that are in no deeper bracket than the first token.
std::vector<Tokens> split_items(Tokens tokens);

// Both count from 1; the column counts characters.
struct Place {
  size_t line;
  size_t column;
};
Place place_of(std::string_view cypher, const char* position);
Error fault_at(std::string_view cypher, const char* position, std::string_view fault);

}  // namespace graft::neo4j
