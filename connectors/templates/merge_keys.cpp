#include "merge_keys.hpp"

#include <algorithm>
#include <set>

namespace graft::neo4j {
namespace {

using Names = std::set<std::string>;

struct Element {
  std::string variable;
  Names labels;
  Names keys;
};

class Proof {
 public:
  explicit Proof(std::span<const Column> columns) : columns_(columns) {}

  bool add(Tokens clause) {
    rest_ = clause;
    if (take("MERGE")) return merge() && rest_.empty();
    return take("ON") && take("CREATE") && take("SET") &&
           std::ranges::all_of(split_items(rest_), [this](Tokens item) { return assignment(item); });
  }

  bool proves(std::span<const Tokens> clauses) {
    if (!std::ranges::all_of(clauses, [this](Tokens clause) { return add(clause); })) return false;
    if (std::ranges::any_of(assigned_, [this](const std::string& name) { return matched_.contains(name); }))
      return false;
    for (const Element& created : nodes_) {
      for (const Element& sought : nodes_) {
        // Of two alike, neither creates a node that the other has found a match for.
        const bool is_alike = created.labels == sought.labels && created.keys == sought.keys;
        const bool can_match =
            std::ranges::includes(created.labels, sought.labels) && std::ranges::includes(created.keys, sought.keys);
        if (can_match && !is_alike) return false;
      }
    }
    return true;
  }

  bool is_independent() const { return is_independent_; }
  const std::vector<FieldPath>& paths() const { return paths_; }

 private:
  bool take(std::string_view spelling) {
    if (rest_.empty() || !rest_.front().is(spelling)) return false;
    rest_ = rest_.subspan(1);
    return true;
  }

  bool take_name(std::string& name) {
    if (rest_.empty() || !rest_.front().is_name()) return false;
    name = rest_.front().name();
    rest_ = rest_.subspan(1);
    return true;
  }

  bool is_merged(const Element& end) const {
    return !end.variable.empty() && std::ranges::contains(nodes_, end.variable, &Element::variable);
  }

  bool merge() {
    Element first;
    if (!element("(", first, ")")) return false;
    if (rest_.empty()) {
      note_merge(first, nodes_);
      return true;
    }
    Element relationship;
    Element second;
    take("<");
    if (!take("-") || !element("[", relationship, "]") || !take("-")) return false;
    take(">");
    note_merge(relationship, relationships_);
    return element("(", second, ")") && is_merged(first) && is_merged(second);
  }

  void note_merge(const Element& merged, std::vector<Element>& earlier) {
    if (std::ranges::contains(earlier, merged.labels, &Element::labels)) is_independent_ = false;
    earlier.push_back(merged);
    variables_.push_back(merged.variable);
  }

  bool element(std::string_view opener, Element& found, std::string_view closer) {
    if (!take(opener)) return false;
    take_name(found.variable);
    for (std::string label; take(":"); found.labels.insert(label)) {
      if (!take_name(label)) return false;
    }
    if (take("{")) {
      do {
        std::string key;
        if (!take_name(key) || !take(":") || !key_value()) return false;
        found.keys.insert(key);
        matched_.insert(key);
      } while (take(","));
      if (!take("}")) return false;
    }
    return take(closer);
  }

  // Fields and literals, joined by + and by functions that always give the same answer, and never NaN.
  bool key_value() {
    const int depth = rest_.front().depth;
    while (rest_.front().depth > depth || !rest_.front().is_any({",", "}"})) {
      const Token& token = rest_.front();
      rest_ = rest_.subspan(1);
      if (const auto column = column_named(columns_, token)) {
        FieldPath path{*column};
        while (take(".")) {
          if (!take_name(path.names.emplace_back())) return false;
        }
        if (!std::ranges::contains(paths_, path)) paths_.push_back(path);
      } else if (token.is_any({"toString", "toInteger", "toLower", "toUpper", "trim", "coalesce"})) {
        if (!take("(")) return false;
      } else if (token.kind != Token::Kind::literal && !token.is_any({"true", "false", "+", ",", ")"})) {
        return false;
      }
    }
    return true;
  }

  // The value is worked out only on creation. A subquery or comprehension might be planned to run before that.
  bool assignment(Tokens item) {
    if (item.size() < 5 || !item[0].is_name() || !item[1].is(".") || !item[2].is_name() || !item[3].is("="))
      return false;
    assigned_.insert(item[2].name());
    const auto is_element = [&](const Token& token) {
      return token.is_name() && std::ranges::contains(variables_, token.name());
    };
    if (variables_.empty() || item[0].name() != variables_.back() || std::ranges::any_of(item.subspan(4), is_element)) {
      is_independent_ = false;
    }
    return std::ranges::none_of(item, [](const Token& token) { return token.is_any({"{", "["}); });
  }

  std::span<const Column> columns_;
  Tokens rest_;
  std::vector<Element> nodes_;
  std::vector<Element> relationships_;
  std::vector<std::string> variables_;
  bool is_independent_ = true;
  Names matched_;
  Names assigned_;
  std::vector<FieldPath> paths_;
};

}  // namespace

std::optional<std::vector<FieldPath>> merge_keys(std::span<const Tokens> clauses, std::span<const Column> columns) {
  Proof proof(columns);
  return proof.proves(clauses) ? std::optional(proof.paths()) : std::nullopt;
}

bool merges_independently(std::span<const Tokens> clauses, std::span<const Column> columns) {
  Proof proof(columns);
  return proof.proves(clauses) && proof.is_independent();
}

}  // namespace graft::neo4j
