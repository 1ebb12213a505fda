#include "query_text.hpp"

#include <algorithm>

#include "connectors/templates/tokens.hpp"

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

// A descending order asks for the newest rows alone, and a SKIP for some in the middle.
bool ends_in_page_size(Tokens tokens) {
  const size_t count = tokens.size();
  if (count < 3 || !tokens[count - 2].is("LIMIT") || tokens[count - 3].is_any({".", "AS"}) ||
      tokens.back().text.find_first_not_of("0123456789") != std::string_view::npos) {
    return false;
  }
  return std::ranges::none_of(
      tokens, [](const Token& token) { return token.depth == 0 && token.is_any({"DESC", "DESCENDING", "SKIP"}); });
}

}  // namespace

QueryText::QueryText(std::string_view cypher, bool follows_column) : to_run(cypher) {
  const std::vector<Token> all = tokenize(cypher);
  const Tokens statement = Tokens(all).first(all.size() - (!all.empty() && all.back().is(";") ? 1 : 0));
  const Token* page_size = follows_column && ends_in_page_size(statement) ? &statement[statement.size() - 2] : nullptr;
  bool is_ordered = false;
  for (size_t index = 0; index < all.size(); ++index) {
    const Token& token = all[index];
    const bool is_last = index + 1 == all.size();
    if (token.text == "$lastCheck" || (token.is("$") && !is_last && all[index + 1].name() == "lastCheck")) {
      uses_last_check = true;
    }
    if (is_last || index == 0 || all[index - 1].is(".")) continue;
    if (token.is("ORDER") && all[index + 1].is("BY")) is_ordered = true;
    if (&token == page_size && uses_last_check) {
      to_run = cypher.substr(0, token.text.data() - cypher.data());
    } else if (token.is("LIMIT") && !all[index - 1].is("AS")) {
      has_limit = true;
      if (follows_column && uses_last_check && token.depth == 0 && !is_ordered && !all[index + 1].is("1")) {
        throw fault_at(cypher, token.text.data(),
                       "a LIMIT without an order would skip rows: remove it, or first ORDER BY the streaming property");
      }
    }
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
