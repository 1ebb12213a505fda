#include "template.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "connectors/cypher/quoting.hpp"

namespace graft::neo4j {
namespace {

// Only a subquery that ends in a write may go without a RETURN.
bool ends_without_write(Tokens clause) {
  return clause.front().is_any({"RETURN", "FINISH", "CALL"}) ||
         (clause.size() > 1 && clause[0].is("OPTIONAL") && clause[1].is("CALL"));
}

bool needs_alias(Tokens item) { return !item[0].is("*") && !(item.size() > 2 && item[item.size() - 2].is("AS")); }

// Whether ORDER BY, SKIP or LIMIT starts here, and not a variable or property of that name.
bool starts_tail(Tokens projection, size_t index) {
  const Token& before = projection[index - 1];
  const bool ends_item = before.kind == Token::Kind::symbol ? before.is_any({")", "]", "}", "*"}) : !before.is("AS");
  return projection[index].depth == 0 && ends_item && index + 1 < projection.size() &&
         projection[index].is_any({"ORDER", "SKIP", "OFFSET", "LIMIT"}) &&
         !projection[index + 1].is_any({".", ",", "AS"});
}

void refuse_what_cannot_run(std::string_view cypher, Tokens tokens) {
  if (tokens.empty()) throw fault_at(cypher, cypher.data(), "there is no statement");
  for (const Token& token : tokens) {
    if (token.is(";"))
      throw fault_at(cypher, token.text.data(), "a template is one statement, so only its end may be a ;");
    if (token.kind == Token::Kind::parameter) {
      throw fault_at(cypher, token.text.data(),
                     fmt::format("the parameter {} is missing: a template has no parameters, and reads the record "
                                 "through variables such as event",
                                 token.text));
    }
  }
}

size_t number_after(std::string_view text, std::string_view label) {
  size_t number = 0;
  if (const size_t at = text.find(label); at != std::string_view::npos) {
    std::from_chars(text.data() + at + label.size(), text.data() + text.size(), number);
  }
  return number;
}

}  // namespace

Template::Template(std::string_view cypher, std::span<const Binding> bindings, Wrapping wrapping) : cypher_(cypher) {
  std::vector<Token> all = tokenize(cypher_);
  while (!all.empty() && all.back().is(";")) all.pop_back();
  const Tokens tokens = take_options(all);
  refuse_what_cannot_run(cypher_, tokens);
  const std::vector<Tokens> clauses = split_clauses(tokens);

  // The server replaces such escapes before it reads tokens, so they can hide anything.
  if (cypher_.contains("\\u")) {
    columns_ = all_columns(bindings);
  } else {
    columns_ = columns_used(clauses, bindings);
    merge_keys_ = neo4j::merge_keys(clauses, columns_);
    // The subquery costs the server a tenth of its time.
    if (merges_independently(clauses, columns_)) wrapping = Wrapping::none;
  }

  const auto is_union = [](Tokens clause) { return clause.front().is("UNION"); };
  const bool must_return = ends_without_write(clauses.back()) || std::ranges::any_of(clauses, is_union);
  if (wrapping == Wrapping::subquery) add_own("UNWIND $rows AS __row CALL {");
  for (auto start = clauses.begin();;) {
    const auto end = std::find_if(start, clauses.end(), is_union);
    if (start == end) throw fault_at(cypher_, tokens.back().text.data(), "UNION needs a query on each side");
    if (wrapping == Wrapping::none) add_own("UNWIND $rows AS __row");
    add_branch({start, end}, must_return);
    if (end == clauses.end()) break;
    add_users(end->front(), end->back());
    start = end + 1;
  }
  if (wrapping == Wrapping::subquery) add_own(must_return ? "} RETURN count(*)" : "}");
}

// `CYPHER 25 runtime=slotted` has to lead the whole statement.
Tokens Template::take_options(Tokens tokens) {
  if (tokens.empty() || !tokens[0].is("CYPHER")) return tokens;
  size_t count = tokens.size() > 1 && tokens[1].kind == Token::Kind::literal ? 2 : 1;
  if (count + 1 < tokens.size() && tokens[count].is(".")) count += 2;
  while (count + 2 < tokens.size() && tokens[count + 1].is("=")) count += 3;
  add_users(tokens[0], tokens[count - 1]);
  return tokens.subspan(count);
}

void Template::add_branch(std::span<const Tokens> clauses, bool must_return) {
  // The first WITH imports, which allows no more; the second lets the template start with any WITH of its own.
  std::string variables;
  for (size_t index = 0; index < columns_.size(); ++index) {
    for (const std::string& variable : columns_[index].variables) {
      variables += fmt::format("{}__row[{}] AS {}", variables.empty() ? "" : ", ", index, cypher::quote(variable));
    }
  }
  add_own("WITH __row WITH " + (variables.empty() ? "__row" : variables));

  const Tokens last = clauses.back();
  const bool is_replaced = last.size() > 1 ? last[0].is("RETURN") : last[0].is("FINISH");
  if (is_replaced) clauses = clauses.first(clauses.size() - 1);
  if (!clauses.empty()) add_users(clauses.front().front(), clauses.back().back());
  if (is_replaced && last.size() > 1) add_projection(last.subspan(1));
  if (must_return) add_own("RETURN count(*) AS __count");
}

// A closing RETURN becomes a WITH: it is still checked and worked out, but its names cannot clash and its rows stay
// put.
// Its order and limit are dropped: they change no write, except that Neo4j 4.4 skips all for LIMIT 0.
void Template::add_projection(Tokens projection) {
  add_own("WITH");
  if (projection.size() > 1 && projection[0].is("DISTINCT")) {
    add_own("DISTINCT");
    projection = projection.subspan(1);
  }
  size_t end = 1;
  while (end < projection.size() && !starts_tail(projection, end)) ++end;
  const std::vector<Tokens> items = split_items(projection.first(end));
  for (size_t index = 0; index < items.size(); ++index) {
    if (index > 0) add_own(",");
    if (items[index].empty()) throw fault_at(cypher_, projection[0].text.data(), "RETURN has a comma too many");
    add_users(items[index].front(), items[index].back());
    if (needs_alias(items[index])) add_own(fmt::format("AS __returned{}", index));
  }
}

void Template::add_own(std::string_view line) {
  statement_.append(statement_.empty() ? "" : "\n").append(line);
  line_count_ += 1 + static_cast<size_t>(std::ranges::count(line, '\n'));
}

void Template::add_users(const Token& first, const Token& last) {
  const std::string_view stretch(first.text.begin(), last.text.end());
  pieces_.push_back({line_count_ + 1, static_cast<size_t>(stretch.data() - cypher_.data()), stretch.size()});
  add_own(stretch);
}

// The complaint ends with "(line 3, column 9 (offset: 80))" and a quotation of the statement.
std::string Template::locate(std::string_view complaint) const {
  const size_t end = complaint.rfind("(line ", complaint.find("(offset: "));
  if (end == std::string_view::npos || pieces_.empty()) return std::string(complaint);
  const Place place{number_after(complaint.substr(end), "(line "), number_after(complaint.substr(end), "column ")};
  auto piece = std::ranges::upper_bound(pieces_, place.line, {}, &Piece::statement_line);
  if (piece != pieces_.begin()) --piece;

  // A place in the wrapping is taken as the end of the user's text before it.
  const std::string_view stretch = std::string_view(cypher_).substr(piece->start, piece->size);
  Place reached{piece->statement_line, 1};
  const char* position = stretch.data();
  for (; position != stretch.data() + stretch.size(); ++position) {
    if ((*position & 0xC0) == 0x80) continue;
    if (std::pair(reached.line, reached.column) >= std::pair(place.line, place.column)) break;
    const size_t width = (*position & 0xF8) == 0xF0 ? 2 : 1;  // the server counts in UTF-16
    reached = *position == '\n' ? Place{reached.line + 1, 1} : Place{reached.line, reached.column + width};
  }
  const std::string_view fault = complaint.substr(0, end);
  return fault_at(cypher_, position, fault.substr(0, fault.find_last_not_of(" \r\n") + 1)).what();
}

}  // namespace graft::neo4j
