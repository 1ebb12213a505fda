#include "tokens.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace graft::neo4j {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr std::string_view openers = "([{";
constexpr std::string_view closers = ")]}";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }
bool is_word_letter(char letter) {
  return (letter & 0x80) != 0 || letter == '_' || is_digit(letter) ||
         ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

// Cypher takes Unicode's spaces as blanks, and text pasted from a web page has them.
size_t blank_size(std::string_view rest) {
  if (static_cast<uint8_t>(rest[0]) <= ' ') return 1;
  if (rest.starts_with("\u00A0") || rest.starts_with("\u0085")) return 2;
  const std::string_view letter = rest.substr(0, 3);
  const bool is_wide = (letter >= "\u2000" && letter <= "\u200A") || letter == "\u1680" || letter == "\u2028" ||
                       letter == "\u2029" || letter == "\u202F" || letter == "\u205F" || letter == "\u3000";
  return is_wide ? 3 : 0;
}

size_t word_size(std::string_view rest) {
  size_t size = 1;
  while (size < rest.size() && is_word_letter(rest[size]) && blank_size(rest.substr(size)) == 0) ++size;
  return size;
}

size_t quoted_size(std::string_view rest) {
  const char quote = rest[0];
  for (size_t index = 1; index < rest.size(); ++index) {
    if (quote == '`' ? rest.substr(index).starts_with("``") : rest[index] == '\\') {
      ++index;
    } else if (rest[index] == quote) {
      return index + 1;
    }
  }
  return npos;
}

// Of a blank or a comment; 0 for anything else.
size_t gap_size(std::string_view rest) {
  if (rest.starts_with("//")) return std::min(rest.find_first_of("\r\n"), rest.size());
  if (!rest.starts_with("/*")) return blank_size(rest);
  const size_t end = rest.find("*/", 2);
  return end == npos ? npos : end + 2;
}

std::pair<Token::Kind, size_t> next_token(std::string_view rest) {
  const char first = rest[0];
  if (first == '\'' || first == '"') return {Token::Kind::literal, quoted_size(rest)};
  if (first == '`') return {Token::Kind::quoted_name, quoted_size(rest)};
  if (is_word_letter(first)) return {is_digit(first) ? Token::Kind::literal : Token::Kind::word, word_size(rest)};
  // $(…), $all(…) and $any(…) are labels that an expression names.
  if (first == '$' && !rest.substr(word_size(rest)).starts_with('(')) return {Token::Kind::parameter, word_size(rest)};
  return {Token::Kind::symbol, 1};
}

bool is_clause_word(const Token& token) {
  return token.is_any({"MATCH",  "OPTIONAL", "CREATE",   "INSERT",  "MERGE", "ON",     "SET",  "REMOVE",
                       "DELETE", "DETACH",   "NODETACH", "FOREACH", "WITH",  "UNWIND", "CALL", "LOAD",
                       "RETURN", "FINISH",   "UNION",    "NEXT",    "LET",   "FILTER"});
}

// After these a word is an operand, whatever it spells: variables may be called `call` or `set`.
bool wants_operand(const Token& token) {
  if (token.kind == Token::Kind::symbol) return !token.is_any({")", "]", "}", "*"});
  return token.is_any({"AS", "WHERE", "AND", "OR", "XOR", "NOT", "IN", "BY", "DISTINCT", "YIELD", "CASE", "WHEN",
                       "THEN", "ELSE", "STARTS", "ENDS", "CONTAINS"});
}

bool continues_keyword(Tokens clause, const Token& token) {
  if (clause.front().is("ON")) return clause.size() < 3;
  if (clause.size() > 1) return false;
  return clause.front().is_any({"OPTIONAL", "DETACH", "NODETACH"}) || (clause.front().is("UNION") && token.is("ALL"));
}

}  // namespace

bool Token::is(std::string_view spelling) const {
  const auto upper = [](char letter) { return letter >= 'a' && letter <= 'z' ? letter - ('a' - 'A') : letter; };
  return std::ranges::equal(text, spelling, {}, upper, upper);
}

bool Token::is_any(std::initializer_list<std::string_view> spellings) const {
  return std::ranges::any_of(spellings, [this](std::string_view spelling) { return is(spelling); });
}

std::string Token::name() const {
  if (kind != Kind::quoted_name) return std::string(text);
  std::string plain;
  for (size_t index = 1; index + 1 < text.size(); index += text[index] == '`' ? 2 : 1) plain += text[index];
  return plain;
}

std::vector<Token> tokenize(std::string_view cypher) {
  std::vector<Token> tokens;
  std::vector<const char*> open;
  for (std::string_view rest = cypher; !rest.empty();) {
    if (const size_t gap = gap_size(rest); gap != 0) {
      if (gap == npos) throw fault_at(cypher, rest.data(), "a comment is not closed");
      rest.remove_prefix(gap);
      continue;
    }
    const auto [kind, size] = next_token(rest);
    if (size == npos) throw fault_at(cypher, rest.data(), "a quote is not closed");
    if (closers.contains(rest[0])) {
      if (open.empty() || openers.find(*open.back()) != closers.find(rest[0])) {
        throw fault_at(
            cypher, rest.data(),
            fmt::format("syntax error: this {} has no {} to close", rest[0], openers[closers.find(rest[0])]));
      }
      open.pop_back();
    }
    tokens.push_back({kind, static_cast<int>(open.size()), rest.substr(0, size)});
    if (openers.contains(rest[0])) open.push_back(rest.data());
    rest.remove_prefix(size);
  }
  if (!open.empty()) throw fault_at(cypher, open.back(), fmt::format("syntax error: {} is not closed", *open.back()));
  return tokens;
}

std::vector<Tokens> split_clauses(Tokens tokens) {
  std::vector<Tokens> clauses;
  bool is_operand = false;
  for (const Token& token : tokens) {
    const bool continues = !clauses.empty() && continues_keyword(clauses.back(), token);
    const bool starts = clauses.empty() || (!continues && token.depth == 0 && !is_operand && is_clause_word(token));
    if (starts) clauses.emplace_back(&token, 0);
    clauses.back() = {clauses.back().data(), clauses.back().size() + 1};
    if (starts || continues) {
      is_operand = !clauses.back().front().is_any({"UNION", "NEXT", "FINISH"});
    } else if (token.is("WITH") && (&token - 1)->is_any({"STARTS", "ENDS"})) {
      is_operand = true;
    } else {
      const bool is_property = (&token - 1)->is_any({".", ":"}) && token.is_name();
      is_operand = !is_property && wants_operand(token);
    }
  }
  return clauses;
}

std::vector<Tokens> split_items(Tokens tokens) {
  std::vector<Tokens> items;
  size_t start = 0;
  for (size_t index = 0; index <= tokens.size() && !tokens.empty(); ++index) {
    if (index < tokens.size() && !(tokens[index].is(",") && tokens[index].depth == tokens[0].depth)) continue;
    items.push_back(tokens.subspan(start, index - start));
    start = index + 1;
  }
  return items;
}

Place place_of(std::string_view cypher, const char* position) {
  const std::string_view before(cypher.data(), position);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  return {static_cast<size_t>(std::ranges::count(before, '\n')) + 1,
          line.size() - static_cast<size_t>(std::ranges::count_if(line, is_continuation)) + 1};
}

Error fault_at(std::string_view cypher, const char* position, std::string_view fault) {
  const std::string_view rest(position, cypher.data() + cypher.size());
  size_t size = std::min({rest.find_first_of("\r\n"), rest.size(), size_t{30}});
  while (size < rest.size() && is_continuation(rest[size])) ++size;
  const auto [line, column] = place_of(cypher, position);
  return fatal(fmt::format("line {}, column {}{}: {}", line, column,
                           size == 0 ? "" : fmt::format(", at \"{}\"", rest.substr(0, size)), fault));
}

}  // namespace graft::neo4j
