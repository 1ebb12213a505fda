#include "connectors/cypher/statement.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "connectors/cypher/quoting.hpp"

namespace graft::cypher {
namespace {

using graph::NameSet;
using graph::Selector;
using graph::Shape;

using Entries = std::vector<std::string>;

std::string cell(size_t column) { return fmt::format("row[{}]", column); }

std::string map_text(const Entries& entries) {
  return entries.empty() ? "" : fmt::format(" {{{}}}", fmt::join(entries, ", "));
}

std::string_view verb(uint32_t end_mode) {
  if (end_mode == GRAFT_END_MATCH) return "MATCH";
  return end_mode == GRAFT_END_MERGE ? "MERGE" : "CREATE";
}

// The element that is changed is `e`, and a relationship's ends are `a` and `b`.
class Builder {
 public:
  Builder(const graph::Statement& statement, const Options& options)
      : statement_(statement),
        shape_(*statement.shape),
        options_(options),
        creates_(shape_.operation == GRAFT_CREATE || options.expects_no_match),
        first_property_(sent_key_count(shape_)),
        reports_labels_(statement.reports_labels && !(is_node() && options.expects_no_match)),
        checks_holds_(is_node() && shape_.operation == GRAFT_DELETE && !shape_.has(GRAFT_DETACH)) {}

  std::string text() && {
    is_node() ? find_node() : find_relationship();
    observe();
    change();
    if (statement_.is_ordered) {
      // A subquery runs once for each row, and sees what it wrote for the rows before.
      clauses_.insert(clauses_.begin(), "CALL { WITH row");
      add("RETURN {} }}", observed_.empty() ? "0 AS done" : fmt::format("{}", fmt::join(observed_, ", ")));
    }
    summarise();
    return fmt::format("UNWIND $rows AS {}\n{}", statement_.shared_end ? "rows" : "row", fmt::join(clauses_, "\n"));
  }

 private:
  bool is_node() const { return shape_.entity == GRAFT_NODE; }
  bool is_open(size_t side) const { return shape_.ends[side].mode == GRAFT_END_ANY; }
  size_t after_properties() const { return first_property_ + shape_.properties.size() + shape_.has_property_maps; }

  template <class... Arguments>
  void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    clauses_.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  std::string has_element_id(std::string_view variable, std::string_view id) const {
    if (options_.has_element_ids) return fmt::format("elementId({}) = {}", variable, id);
    return fmt::format("id({}) = toInteger({})", variable, id);
  }

  static std::string pattern(std::string_view variable, const Selector& selector, size_t first_column) {
    Entries keys;
    if (!graph::is_targets_id(selector.by)) {
      for (const std::string_view key : selector.keys) keys.push_back(quote(key) + ": " + cell(first_column++));
    }
    return fmt::format("{}{}{}", variable, labels_text(selector.labels), map_text(keys));
  }

  std::string id_condition(std::string_view variable, const Selector& selector, size_t column) const {
    if (selector.by == GRAFT_BY_ELEMENT_ID) return " WHERE " + has_element_id(variable, cell(column));
    return selector.by == GRAFT_BY_INTERNAL_ID ? fmt::format(" WHERE id({}) = {}", variable, cell(column)) : "";
  }

  Entries property_entries(std::string_view prefix, std::string_view separator) const {
    Entries entries;
    for (size_t column = first_property_; const std::string_view name : shape_.properties) {
      entries.push_back(fmt::format("{}{}{}{}", prefix, quote(name), separator, cell(column++)));
    }
    return entries;
  }

  std::string created_pattern() const {
    Entries entries = property_entries("", ": ");
    for (size_t column = shape_.end_key_count(); column < first_property_; ++column) {
      const std::string_view key = shape_.identity.keys[column - shape_.end_key_count()];
      if (!graph::contains(shape_.properties, key)) entries.push_back(quote(key) + ": " + cell(column));
    }
    return "e" + labels_text(resulting_labels(shape_)) + map_text(entries);
  }

  void find_element(std::string_view before, std::string_view after) {
    if (creates_) return add("CREATE {}{}{}", before, created_pattern(), after);
    const size_t column = shape_.end_key_count();
    const std::string_view match = shape_.has(GRAFT_SWEEP_FROM) ? "OPTIONAL MATCH" : "MATCH";
    add("{} {}{}{}{}", shape_.operation == GRAFT_MERGE ? "MERGE" : match, before, pattern("e", shape_.identity, column),
        after, id_condition("e", shape_.identity, column));
  }

  void find_node() {
    find_element("(", ")");
    spare("e");
  }

  void find_end(size_t side) {
    const std::string_view variable = side == 0 ? "a" : "b";
    const size_t column = shape_.first_key_of(side);
    const auto& [mode, node] = shape_.ends[side];
    if (is_open(side)) return;
    // One new node serves every match of from.
    const bool is_shared = side == 1 && mode == GRAFT_END_CREATE && !is_open(0);
    if (is_shared) add("WITH row, collect(a) AS starts");
    add("{} ({}){}", verb(mode), pattern(variable, node, column), id_condition(variable, node, column));
    if (mode != GRAFT_END_MATCH) add("WITH *");
    if (is_shared) add("UNWIND starts AS a");
  }

  void find_relationship() {
    const size_t first = statement_.shared_end.value_or(0);
    if (statement_.shared_end) add("WITH rows, rows[0] AS row");
    find_end(first);
    if (statement_.shared_end) add("WITH rows, {} UNWIND rows AS row", first == 0 ? "a" : "b");
    find_end(1 - first);
    // Neo4j plans from statistics that may date from an empty graph, and would then walk all of one end's
    // relationships.
    if (!shape_.may_create() && !(is_open(0) && is_open(1))) add("WITH * SKIP 0");
    find_element("(a)-[", "]->(b)");
    if (is_open(0)) spare("a");
    if (is_open(1)) spare("b");
    if (shape_.has(GRAFT_ONE_MATCH) && (shape_.edits() || shape_.operation == GRAFT_DELETE)) {
      add("WITH row, a, b, head(collect(e)) AS e");
    }
  }

  void spare(std::string_view node) {
    if (!shape_.spares) return;
    if (shape_.has(GRAFT_SWEEP)) {
      const Selector& kept = shape_.ends[0].node;
      return add("WITH * WHERE NOT coalesce({0}.{1} IN {2} AND {0}{3}, false)", node, quote(kept.keys[0]),
                 cell(after_properties()), labels_text(kept.labels));
    }
    add("WITH * WHERE none(kept IN {0} WHERE all(label IN kept[0] WHERE label IN labels({1})) "
        "AND all(key IN keys(kept[1]) WHERE coalesce({1}[key] = kept[1][key], false)) "
        "AND (kept[2] IS NULL OR coalesce({2}, false)) AND (kept[3] IS NULL OR id({1}) = kept[3]))",
        cell(after_properties()), node, has_element_id(node, "kept[2]"));
  }

  // What the caller needs to know of the graph as it was before the change.
  void observe() {
    Entries items;
    const auto note = [&](std::string_view expression, std::string name) {
      items.push_back(fmt::format("{} AS {}", expression, name));
      observed_.push_back(std::move(name));
    };
    if (reports_labels_ && is_node()) note("labels(e)", "found");
    if (reports_labels_ && !is_node()) {
      note(is_open(0) ? "[]" : "labels(a)", "found");
      note(is_open(1) ? "[]" : "labels(b)", "foundTo");
    }
    // The server itself looks only at the commit, when a later change may have taken the relationships away.
    if (checks_holds_) note("CASE WHEN exists((e)--()) THEN 1 ELSE 0 END", "holds");
    if (shape_.has(GRAFT_SWEEP)) note("id(b)", "loose");
    if (shape_.has(GRAFT_SWEEP_FROM)) note("id(a)", "looseFrom");
    if (!items.empty()) add("WITH row, e, {}", fmt::join(items, ", "));
  }

  void summarise() {
    std::string totals = shape_.may_miss() ? "collect(" + cell(after_properties() + shape_.spares) + ")" : "count(*)";
    if (shape_.has(GRAFT_SWEEP)) totals = "collect(DISTINCT loose)";
    if (shape_.has(GRAFT_SWEEP_FROM)) totals += " + collect(DISTINCT looseFrom)";
    totals += " AS matched";
    if (reports_labels_) {
      totals += is_node() ? ", collect(DISTINCT found)" : ", collect(DISTINCT found) + collect(DISTINCT foundTo)";
      totals += " AS labels";
    }
    add("WITH {}{}", totals, checks_holds_ ? ", sum(holds) AS held" : "");
    add("RETURN matched, {}, {}", reports_labels_ ? "labels" : "[] AS labels", checks_holds_ ? "held" : "0 AS held");
  }

  // Labels go first and come last, so that no constraint sees a node halfway.
  void change() {
    if (checks_holds_) return add("FOREACH (free IN CASE holds WHEN 0 THEN [e] ELSE [] END | DELETE free)");
    if (shape_.operation == GRAFT_DELETE) return add("{}DELETE e", shape_.has(GRAFT_DETACH) ? "DETACH " : "");
    if (creates_) {
      if (shape_.has_property_maps) add("SET e += {}", cell(first_property_));
      return;
    }
    remove_labels();
    set_properties();
    if (!shape_.added_labels.empty()) add("SET e{}", labels_text(shape_.added_labels));
  }

  void remove_labels() {
    NameSet removed = shape_.removed_labels;
    if (shape_.has(GRAFT_REPLACE_LABELS)) {
      if (options_.every_label == nullptr) return add("REMOVE e:$([label IN labels(e) WHERE NOT label IN $labels])");
      removed =
          graph::joined(removed, graph::without(graph::name_set(*options_.every_label), resulting_labels(shape_)));
    }
    if (!removed.empty()) add("REMOVE e{}", labels_text(removed));
  }

  void set_properties() {
    const bool replaces = shape_.has(GRAFT_REPLACE_PROPERTIES);
    if (shape_.has_property_maps) {
      add("SET e {} {}", replaces ? "=" : "+=", cell(first_property_));
    } else if (replaces) {
      add("SET e = {{{}}}", fmt::join(property_entries("", ": "), ", "));
    } else if (!shape_.properties.empty()) {
      add("SET {}", fmt::join(property_entries("e.", " = "), ", "));
    }
  }

  const graph::Statement& statement_;
  const Shape& shape_;
  const Options& options_;
  bool creates_;
  size_t first_property_;
  bool reports_labels_;
  bool checks_holds_;
  Entries clauses_;
  Entries observed_;
};

}  // namespace

std::string labels_text(const NameSet& labels) {
  std::string text;
  for (const std::string_view label : labels) text += ":" + quote(label);
  return text;
}

// The SET takes the node's lock, so no other transaction comes to hold it between the test and the delete.
// The first test only spares locks, and uses keys() so that the server keeps no value for the second.
std::string sweep_text() {
  return fmt::format(R"(UNWIND $rows AS row MATCH (n) WHERE id(n) = row AND NOT '{0}' IN keys(n)
SET n.`graft lock` = true REMOVE n.`graft lock`
WITH n WHERE n.{0} IS NULL AND NOT exists((n)<-[{{{0}: true}}]-())
WITH collect(n) AS unheld, collect([(n)-[{{{0}: true}}]->(below) | id(below)]) AS loose
FOREACH (n IN unheld | DETACH DELETE n)
RETURN loose)",
                     GRAFT_HELD);
}

NameSet resulting_labels(const Shape& shape) {
  return graph::joined(graph::without(shape.identity.labels, shape.removed_labels), shape.added_labels);
}

std::string statement_text(const graph::Statement& statement, const Options& options) {
  return Builder(statement, options).text();
}

}  // namespace graft::cypher
