#include <stdexcept>

#include "plugins/support/json.hpp"
#include "scanner.hpp"
#include "selectors.hpp"

namespace graft::neo4j {
namespace {

class PatternParser {
 public:
  PatternParser(std::string_view patterns, Arena arena) : in_(patterns), arena_(arena) {}

  std::vector<ChangeSelector> parse() {
    do {
      pattern();
    } while (in_.take(","));
    if (!in_.is_at_end()) in_.refuse("a comma");
    return all_;
  }

 private:
  void pattern() {
    ChangeSelector first = node();
    const bool points_left = in_.take("<");
    if (points_left) {
      in_.expect("-");
    } else if (!in_.take("-")) {
      first.fields.push_back(member("select", make_string("n")));
      return all_.push_back(first);
    }
    ChangeSelector link;
    link.fields.push_back(member("select", make_string("r")));
    if (in_.take("[")) {
      if (in_.is_at_name()) in_.name();
      if (in_.take(":")) link.fields.push_back(member("type", name()));
      properties(link);
      in_.expect("]");
    }
    in_.expect("-");
    const bool points_right = in_.take(">");
    const ChangeSelector second = node();
    if (points_right || !points_left) add(link, first, second);
    if (points_left || !points_right) add(link, second, first);
  }

  void add(ChangeSelector link, const ChangeSelector& start, const ChangeSelector& end) {
    for (const auto& [side, node] : {std::pair{"start", &start}, {"end", &end}}) {
      if (!node->included.empty() || !node->excluded.empty()) {
        throw std::invalid_argument("a relationship's event has no properties of its ends to choose from");
      }
      if (!node->fields.empty()) link.fields.push_back(member(side, make_map(arena_.copy(node->fields))));
    }
    all_.push_back(std::move(link));
  }

  ChangeSelector node() {
    ChangeSelector selector;
    in_.expect("(");
    if (in_.is_at_name()) in_.name();
    std::vector<Value> labels;
    while (in_.take(":")) labels.push_back(name());
    if (!labels.empty()) selector.fields.push_back(member("labels", make_list(arena_.copy(labels))));
    properties(selector);
    in_.expect(")");
    return selector;
  }

  void properties(ChangeSelector& selector) {
    if (!in_.take("{") || in_.take("}")) return;
    std::vector<Member> key;
    bool has_all = false;
    do {
      if (in_.take("*")) {
        has_all = true;
      } else if (in_.take("-")) {
        selector.excluded.push_back(in_.name());
      } else if (in_.take("+")) {
        selector.included.push_back(in_.name());
      } else if (const std::string_view property = view(name()); in_.take(":")) {
        key.push_back(member(property, literal()));
      } else {
        selector.included.emplace_back(property);
      }
    } while (in_.take(","));
    in_.expect("}");
    if (has_all) selector.included.clear();
    if (!key.empty()) selector.fields.push_back(member("key", make_map(arena_.copy(key))));
  }

  Value literal() {
    for (const std::string_view quote : {"'", "\""}) {
      if (in_.take(quote)) return make_string(arena_.copy(in_.quoted(quote[0])));
    }
    const auto parsed = try_parse_json(in_.until(",}"), arena_);
    if (!parsed || parsed->kind < GRAFT_BOOL || parsed->kind > GRAFT_FLOAT)
      in_.refuse("a text, a number, true or false");
    return *parsed;
  }

  Value name() { return make_string(arena_.copy(in_.name())); }

  Scanner in_;
  Arena arena_;
  std::vector<ChangeSelector> all_;
};

}  // namespace

std::vector<ChangeSelector> parse_selectors(std::string_view patterns, Arena arena) {
  return PatternParser(patterns, arena).parse();
}

}  // namespace graft::neo4j
