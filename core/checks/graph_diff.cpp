#include "core/checks/graph_diff.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"

namespace graft::core::checks {
namespace {

// Labels and properties, each as one text.
using Facts = std::set<std::string>;

struct Shape {
  std::string line;
  std::vector<Facts> parts;  // a node, or a start, a relationship and an end
};

class ShapeReader {
 public:
  explicit ShapeReader(std::string_view line) : line_(line), rest_(line) {}

  std::vector<Facts> read() {
    std::vector<Facts> parts{element('(', ')')};
    const bool points_back = take('<');
    if (points_back || !trim(rest_).empty()) {
      expect('-');
      parts.push_back(element('[', ']'));
      expect('-');
      if (!points_back) expect('>');
      parts.push_back(element('(', ')'));
    }
    if (!trim(rest_).empty()) refuse("the end of the line");
    if (points_back) std::ranges::reverse(parts);
    return parts;
  }

 private:
  [[noreturn]] void refuse(std::string_view wanted) const {
    throw std::invalid_argument(fmt::format("expected {} {} in: {}", wanted,
                                            rest_.empty() ? "at the end" : fmt::format("before '{}'", rest_), line_));
  }

  bool take(char sign) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char sign) {
    if (!take(sign)) refuse(std::string{'\'', sign, '\''});
  }

  char next(std::string_view wanted) {
    if (rest_.empty()) refuse(wanted);
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    return letter;
  }

  std::string name() {
    std::string found;
    while (take('`')) {
      if (!found.empty()) found += '`';
      for (char letter = next("'`'"); letter != '`'; letter = next("'`'")) found += letter;
    }
    if (!found.empty()) return found;
    found = rest_.substr(0, rest_.find_first_of(" \t:,{}()[]\"'"));
    if (found.empty()) refuse("a name");
    rest_.remove_prefix(found.size());
    return found;
  }

  std::string quoted(char quote) {
    std::string found = "\"";
    for (char letter = next("a closing quote"); letter != quote; letter = next("a closing quote")) {
      const bool is_escaped = letter == '\\';
      if (is_escaped) letter = next("a closing quote");
      if (letter == '"' || (is_escaped && letter != '\'')) found += '\\';
      found += letter;
    }
    return found + '"';
  }

  std::string value() {
    std::string found;
    for (int depth = 0; depth > 0 || rest_.find_first_of(",}") != 0;) {
      const char letter = next("'}'");
      depth += (letter == '[' || letter == '(' ? 1 : 0) - (letter == ']' || letter == ')' ? 1 : 0);
      if (letter == '"' || letter == '\'') {
        found += quoted(letter);
      } else if (letter != ' ' && letter != '\t') {
        found += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
      }
    }
    return found;
  }

  Facts element(char opening, char closing) {
    Facts facts;
    expect(opening);
    while (take(':')) facts.insert(':' + name());
    if (take('{') && !take('}')) {
      do {
        const std::string key = name();
        expect(':');
        facts.insert(fmt::format("{} {}={}", key.size(), key, value()));
      } while (take(','));
      expect('}');
    }
    expect(closing);
    return facts;
  }

  std::string_view line_;
  std::string_view rest_;
};

// What has to be equal. Ends need only be included.
std::pair<size_t, const Facts&> core_of(const Shape& shape) {
  return {shape.parts.size(), shape.parts[shape.parts.size() / 2]};
}

bool fits(const Shape& expected, const Shape& actual) {
  return std::ranges::includes(actual.parts.front(), expected.parts.front()) &&
         std::ranges::includes(actual.parts.back(), expected.parts.back());
}

size_t likeness(const Shape& left, const Shape& right) {
  size_t shared = 0;
  for (size_t part = 0; left.parts.size() == right.parts.size() && part < left.parts.size(); ++part) {
    shared +=
        std::ranges::count_if(left.parts[part], [&](const auto& fact) { return right.parts[part].contains(fact); });
  }
  return shared;
}

// Pairs as many as can be paired. An end that says little may fit several, so an earlier pair may have to give way.
class Matching {
 public:
  Matching(const std::vector<Shape>& expected, const std::vector<Shape>& actual)
      : owners(actual.size()), expected_(expected), actual_(actual) {
    for (size_t index = 0; index < actual.size(); ++index) by_core_[core_of(actual[index])].push_back(index);
  }

  bool place(size_t wanted, std::set<size_t>& tried) {
    const std::vector<size_t>& candidates = by_core_[core_of(expected_[wanted])];
    for (const bool may_displace : {false, true}) {
      for (const size_t index : candidates) {
        if (owners[index].has_value() != may_displace || !fits(expected_[wanted], actual_[index])) continue;
        if (may_displace && !(tried.insert(index).second && place(*owners[index], tried))) continue;
        owners[index] = wanted;
        return true;
      }
    }
    return false;
  }

  std::vector<std::optional<size_t>> owners;

 private:
  const std::vector<Shape>& expected_;
  const std::vector<Shape>& actual_;
  std::map<std::pair<size_t, Facts>, std::vector<size_t>> by_core_;
};

}  // namespace

std::vector<std::string> graph_diff(const std::vector<std::string>& expected_lines, const preview::Graph& graph) {
  std::vector<Shape> expected;
  for (const std::string& line : expected_lines) expected.push_back({line, ShapeReader(line).read()});
  std::vector<Shape> actual;
  const auto add = [&](const std::string& shown, const std::string& whole) {
    actual.push_back({printable(shown), ShapeReader(printable(whole)).read()});
  };
  for (const auto& node : graph.nodes) add(graph.node_text(node), graph.node_text(node));
  for (const auto& each : graph.relationships) add(graph.relationship_text(each), graph.relationship_text(each, true));

  Matching matching(expected, actual);
  std::vector<const Shape*> missing;
  for (size_t index = 0; index < expected.size(); ++index) {
    if (std::set<size_t> tried; !matching.place(index, tried)) missing.push_back(&expected[index]);
  }
  std::vector<const Shape*> extra;
  for (size_t index = 0; index < actual.size(); ++index) {
    if (!matching.owners[index]) extra.push_back(&actual[index]);
  }
  std::vector<std::string> lines;
  for (const Shape* wanted : missing) {
    lines.push_back("- " + wanted->line);
    const auto nearest =
        std::ranges::max_element(extra, {}, [&](const Shape* each) { return likeness(*wanted, *each); });
    if (nearest == extra.end() || likeness(*wanted, **nearest) == 0) continue;
    lines.push_back("+ " + (*nearest)->line);
    extra.erase(nearest);
  }
  for (const Shape* each : extra) lines.push_back("+ " + each->line);
  return lines;
}

}  // namespace graft::core::checks
