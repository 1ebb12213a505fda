// A user's Cypher, wrapped so that one statement runs it once for each row of `$rows`, in order.
#pragma once

#include "merge_keys.hpp"

namespace graft::neo4j {

// Without a subquery, which Neptune does not let write, a statement is right only for one row at a time.
enum class Wrapping : uint8_t { subquery, none };

class Template {
 public:
  // Throws a fatal error that names the place, for faults that show without a server.
  Template(std::string_view cypher, std::span<const Binding> bindings, Wrapping wrapping = Wrapping::subquery);

  const std::string& statement() const { return statement_; }

  // A row is a list of these.
  std::span<const Column> columns() const { return columns_; }
  const std::optional<std::vector<FieldPath>>& merge_keys() const { return merge_keys_; }

  // A server's complaint about the statement, with its place in the user's own text.
  std::string locate(std::string_view complaint) const;

 private:
  // A stretch of the user's text. Each starts a line of the statement.
  struct Piece {
    size_t statement_line;
    size_t start;
    size_t size;
  };

  Tokens take_options(Tokens tokens);
  void add_branch(std::span<const Tokens> clauses, bool must_return);
  void add_projection(Tokens projection);
  void add_own(std::string_view line);
  void add_users(const Token& first, const Token& last);

  std::string cypher_;
  std::string statement_;
  size_t line_count_ = 0;
  std::vector<Piece> pieces_;
  std::vector<Column> columns_;
  std::optional<std::vector<FieldPath>> merge_keys_;
};

}  // namespace graft::neo4j
