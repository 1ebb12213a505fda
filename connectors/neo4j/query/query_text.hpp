// What the text of a polling query says about its results.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace graft::neo4j {

struct QueryText {
  // Throws a fatal error for a quote, comment or bracket that is not closed.
  // `follows_column`: $lastCheck goes by the rows, so a LIMIT only sets the size of a page.
  explicit QueryText(std::string_view cypher, bool follows_column = false);

  // Whether the column comes from a clock or from chance, so that a row has another value in it at each run.
  bool is_volatile(std::string_view column) const;

  bool uses_last_check = false;
  bool has_limit = false;
  // What is to be run: without a last LIMIT that only makes pages, since results are streamed and it could part ties.
  std::string_view to_run;

 private:
  std::set<std::string, std::less<>> volatile_names_;
};

}  // namespace graft::neo4j
