#include "pattern_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace graft::neo4j {
namespace {

bool is_name_letter(unsigned char letter) {
  return letter >= 0x80 || std::isalnum(letter) != 0 || letter == '_' || letter == '.' || letter == '$';
}

class Parser {
 public:
  explicit Parser(std::string_view pattern) : pattern_(pattern) {}

  Pattern pattern() {
    like_cypher_ = peek() == '(';
    PatternElement first = node();
    if (at_end()) return {std::move(first), {}};
    auto [relationship, second, points_left] = hop();
    if (!at_end()) fail("expected the end of the pattern");

    // The rest of a record is the relationship's, unless an end says what it does not want.
    for (PatternElement* end : {&first, &second}) end->takes_rest = !end->excludes.empty();
    if (points_left) std::swap(first, second);
    return {std::move(relationship), {std::move(first), std::move(second)}};
  }

  Star star() {
    like_cypher_ = true;
    Star star{node()};
    for (bool more = !at_end(); more; more = take(',')) star.hops.push_back(hop());
    if (!at_end()) fail("expected ',' or the end of the pattern");
    return star;
  }

 private:
  Hop hop() {
    const bool points_left = like_cypher_ && take('<');
    if (like_cypher_) expect("-[:");
    PatternElement relationship{{name("a relationship type")}};
    relationship.takes_rest = true;
    if (peek() == '{') selectors(relationship);
    if (like_cypher_) {
      expect("]-");
      if (points_left && peek() == '>') fail("a relationship points one way only");
      take('>');
    }
    return {std::move(relationship), node(), points_left};
  }

  PatternElement node() {
    PatternElement node;
    if (like_cypher_) {
      expect("(");
    } else if (peek() != ':') {
      node.labels.push_back(name("a label"));
    }
    while (take(':')) {
      std::string label = name("a label");
      if (!std::ranges::contains(node.labels, label)) node.labels.push_back(std::move(label));
    }
    if (peek() != '{') fail("expected ':' and a label, or '{' and a key");
    const size_t start = at_;
    selectors(node);
    if (node.keys.empty()) fail_at(start, "a node needs a key, such as {!id}");
    if (like_cypher_) expect(")");
    return node;
  }

  void selectors(PatternElement& element) {
    const size_t start = at_;
    expect("{");
    bool has_star = false;
    for (bool more = peek() != '}'; more; more = take(',')) {
      if (take('*')) {
        has_star = true;
      } else if (take('-')) {
        element.excludes.push_back(name("a field"));
      } else if (take('!')) {
        element.keys.push_back(selector(element));
      } else {
        take('+');
        element.includes.push_back(selector(element));
      }
    }
    if (!take('}')) fail("expected ',' or '}'");
    if (!has_star && !element.includes.empty() && !element.excludes.empty()) {
      fail_at(start, "fields can be both included and excluded only beside *");
    }
    element.takes_rest = has_star || element.includes.empty();
  }

  Selector selector(const PatternElement& element) {
    peek();
    const size_t start = at_;
    const std::string property = name("a field");
    Selector selector{property, take(':') ? name("a field") : property};
    const auto conflicts = [&](const Selector& key) { return key.property == property; };
    if (std::ranges::any_of(element.keys, conflicts)) fail_at(start, "this property is a key already");
    return selector;
  }

  std::string name(std::string_view what) {
    std::string name;
    if (take('`')) {
      const size_t start = at_ - 1;
      // Two back quotes stand for one.
      for (; !rest().starts_with('`') || rest().starts_with("``"); ++at_) {
        if (rest().empty()) fail_at(start, "this back quote is not closed");
        name += pattern_[at_];
        if (name.back() == '`') ++at_;
      }
      ++at_;
    } else {
      while (!rest().empty() && is_name_letter(rest().front())) name += pattern_[at_++];
    }
    if (name.empty()) fail(fmt::format("expected {}", what));
    return name;
  }

  std::string_view rest() const { return pattern_.substr(at_); }

  char peek() {
    at_ = std::min(pattern_.find_first_not_of(" \t\r\n", at_), pattern_.size());
    return rest().empty() ? '\0' : rest().front();
  }

  bool at_end() { return peek() == '\0' && rest().empty(); }

  bool take(char letter) {
    if (peek() != letter) return false;
    ++at_;
    return true;
  }

  void expect(std::string_view letters) {
    for (const char letter : letters) {
      if (!take(letter)) fail(fmt::format("expected '{}'", letter));
    }
  }

  [[noreturn]] void fail(std::string_view problem) const { fail_at(at_, problem); }

  [[noreturn]] void fail_at(size_t at, std::string_view problem) const {
    const auto starts_a_character = [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; };
    const auto column = std::ranges::count_if(pattern_.substr(0, at), starts_a_character) + 1;
    throw std::invalid_argument(fmt::format("the pattern does not parse at column {}: {}", column, problem));
  }

  std::string_view pattern_;
  size_t at_ = 0;
  bool like_cypher_ = false;
};

template <class Parsed>
std::expected<Parsed, std::string> parse(std::string_view pattern, Parsed (Parser::*rule)()) {
  try {
    return (Parser(pattern).*rule)();
  } catch (const std::invalid_argument& error) {
    return std::unexpected(error.what());
  }
}

}  // namespace

std::expected<Pattern, std::string> parse_pattern(std::string_view pattern) { return parse(pattern, &Parser::pattern); }

std::expected<Star, std::string> parse_star(std::string_view pattern) { return parse(pattern, &Parser::star); }

}  // namespace graft::neo4j
