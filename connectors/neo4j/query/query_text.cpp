#include "query_text.hpp"

#include <algorithm>

#include "connectors/neo4j/templates/tokens.hpp"

namespace graft::neo4j {
namespace {

using Names = std::set<std::string, std::less<>>;

bool is_volatile_call(Tokens tokens, size_t index) {
  if (index + 2 >= tokens.size() || !tokens[index + 1].is("(")) return false;
  const Token& name = tokens[index];
  if (index > 0 && tokens[index - 1].is(".") && name.is_any({"realtime", "statement", "transaction"})) return true;
  const bool takes_only_zone =
      index + 6 < tokens.size() && tokens[index + 3].is("timezone") && tokens[index + 6].is("}");
  return (tokens[index + 2].is(")") || takes_only_zone) &&
         name.is_any({"timestamp", "date", "time", "datetime", "localtime", "localdatetime", "rand", "randomUUID",
                      "uuid", "currentTimestamp"});
}

bool is_volatile_expression(Tokens tokens, const Names& names) {
  for (size_t index = 0; index < tokens.size(); ++index) {
    const bool is_variable = tokens[index].is_name() && (index == 0 || !tokens[index - 1].is("."));
    if (is_volatile_call(tokens, index) || (is_variable && names.contains(tokens[index].name()))) return true;
  }
  return false;
}

// The expression that ends where `tokens` do, in brackets `depth` deep.
Tokens last_expression(Tokens tokens, int depth) {
  size_t start = tokens.size();
  for (; start > 0 && tokens[start - 1].depth >= depth; --start) {
    const Token& token = tokens[start - 1];
    const bool is_keyword = start < 2 || !tokens[start - 2].is_any({".", "STARTS", "ENDS"});
    if (token.depth == depth && (token.is(",") || (is_keyword && token.is_any({"RETURN", "WITH", "UNWIND"})))) break;
  }
  return tokens.subspan(start);
}

}  // namespace

QueryText::QueryText(std::string_view cypher) {
  const std::vector<Token> all = tokenize(cypher);
  for (size_t index = 0; index < all.size(); ++index) {
    const Token& token = all[index];
    const bool is_last = index + 1 == all.size();
    if (token.text == "$lastCheck" || (token.is("$") && !is_last && all[index + 1].name() == "lastCheck")) {
      uses_last_check = true;
    }
    if (is_last || index == 0 || all[index - 1].is(".")) continue;
    if (token.is("LIMIT")) has_limit = true;
    if (!token.is("AS")) continue;
    if (is_volatile_expression(last_expression(Tokens(all).first(index), token.depth), volatile_names_)) {
      volatile_names_.insert(all[index + 1].name());
    } else {
      volatile_names_.erase(all[index + 1].name());
    }
  }
}

// A column without an alias is named by its expression.
bool QueryText::is_volatile(std::string_view column) const {
  try {
    return volatile_names_.contains(column) || is_volatile_expression(tokenize(column), volatile_names_);
  } catch (const Error&) {
    return false;  // an alias in backticks need not be Cypher
  }
}

}  // namespace graft::neo4j
