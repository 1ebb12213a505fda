// The text of a node or relationship pattern.
#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <vector>

namespace graft::neo4j {

struct Selector {
  std::string property;
  std::string field;
};

// A node or a relationship.
struct PatternElement {
  std::vector<std::string> labels;
  std::vector<Selector> keys;
  std::vector<Selector> includes;
  std::vector<std::string> excludes;
  bool takes_rest = false;
};

struct Pattern {
  PatternElement element;
  std::vector<PatternElement> ends;  // from and to, or none for a node
};

struct Hop {
  PatternElement relationship;
  PatternElement node;
  bool points_left = false;
};

// A node and any number of its relationships: (:A{!a})-[:R]->(:B{!b}), <-[:S]-(:C{!c})
struct Star {
  PatternElement centre;
  std::vector<Hop> hops;
};

// An error names the column.
std::expected<Pattern, std::string> parse_pattern(std::string_view pattern);
std::expected<Star, std::string> parse_star(std::string_view pattern);

}  // namespace graft::neo4j
