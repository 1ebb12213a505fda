#include "mapping.hpp"

#include <fmt/format.h>

#include "event.hpp"

namespace graft::debezium {
namespace {

constexpr std::string_view on_delete_prefix = "on.delete.";
// In the order of OnDelete.
constexpr std::array<std::string_view, 4> on_delete_names{"restrict", "set-null", "cascade", "deferred"};

std::string_view after_dot(Text key) { return view(key).substr(view(key).find('.') + 1); }

bool share_a_label(const Element& one, const Element& other) {
  return one.labels.empty() || other.labels.empty() ||
         std::ranges::find_first_of(one.labels, other.labels) != one.labels.end();
}

// A row's update deletes its node's other relationships of the foreign key's type and direction.
bool would_delete(const Table& owner, const Link& key, const Table& table, const Link& link) {
  if (key.relationship.labels != link.relationship.labels || (&owner == &table && key.is_like(link))) return false;
  return share_a_label(owner.node, key.points_left == link.points_left ? table.node : link.node);
}

bool are_named_alike(const Element& one, const Element& other) {
  return std::ranges::is_permutation(one.labels, other.labels) &&
         std::ranges::is_permutation(one.keys, other.keys, {}, &Selector::property, &Selector::property);
}

// A row that is referred to before its own event comes gets a node, which that event has to find.
void check_end(const Settings& settings, const Table& table, const Element& end, const std::deque<Table>& tables) {
  const Table* unlike = nullptr;
  for (const Table& other : tables) {
    if (other.is_join || !share_a_label(other.node, end)) continue;
    if (are_named_alike(other.node, end)) return;
    if (std::ranges::all_of(end.labels,
                            [&](const auto& label) { return std::ranges::contains(other.node.labels, label); }) ||
        std::ranges::all_of(other.node.labels,
                            [&](const auto& label) { return std::ranges::contains(end.labels, label); })) {
      unlike = &other;
    }
  }
  if (unlike == nullptr) return;
  settings.complain(table.option,
                    fmt::format("names the nodes of the table {} by other labels or keys than that does, so "
                                "one row could become two nodes: use the same in both",
                                unlike->name));
}

// The graph can follow what the database does not log only if a node holds its foreign key.
void hold_foreign_key(const Settings& settings, Table& table, Link& link) {
  const bool must_hold = link.on_delete == OnDelete::cascade || link.on_delete == OnDelete::deferred;
  for (const Selector& key : link.node.keys) {
    std::vector<Selector> held = table.node.keys;
    std::ranges::copy(table.node.includes, std::back_inserter(held));
    if (const auto found = std::ranges::find(held, key.field, &Selector::field); found != held.end()) {
      link.held_in.push_back(found->property);
      continue;
    }
    if (!must_hold) return link.held_in.clear();
    if (std::ranges::contains(held, key.field, &Selector::property)) {
      settings.complain(table.option,
                        fmt::format("the node has to hold the column {}, whose name is taken: give it another, "
                                    "as in {{!id, *, parent: {}}}",
                                    key.field, key.field));
    }
    table.node.includes.push_back({key.field, key.field});
    link.held_in.push_back(key.field);
  }
}

void check_pair(const Settings& settings, Table& table, Table& other) {
  const bool is_other = &table != &other;
  if (is_other && !table.is_join && !other.is_join && share_a_label(table.node, other.node)) table.is_alone = false;
  const auto names_it = [&](const Link& link) {
    return are_named_alike(table.node, link.node) || (other.is_join && are_named_alike(table.node, other.node));
  };
  for (const Link& link : other.links) {
    if (table.is_join || !names_it(link)) continue;
    table.referrers.push_back({&other, &link});
    if (!other.is_join && link.on_delete == OnDelete::unsaid) table.lacks_on_delete = other.lacks_on_delete = &other;
  }
  for (const Link& own : table.links) {
    for (const Link& link : other.links) {
      if (table.is_join) {
        if (is_other && own.relationship.labels == link.relationship.labels) table.is_alone = false;
      } else if (would_delete(table, own, other, link)) {
        settings.complain(
            table.option,
            fmt::format("its nodes have {} relationships of that direction from the table {} too, which a "
                        "changed foreign key would delete: give one of them another type",
                        own.relationship.labels[0], other.name));
      }
    }
  }
}

std::string_view fault_of(const neo4j::Star& star, bool is_join) {
  const auto has_only_keys = [](const neo4j::PatternElement& each) {
    return each.includes.empty() && each.excludes.empty();
  };
  if (is_join && star.hops.size() != 1)
    return "must be one relationship, such as (:A{!id: a_id})-[:R]->(:B{!id: b_id})";
  for (const neo4j::Hop& hop : star.hops) {
    if (!hop.relationship.keys.empty())
      return "a relationship takes no keys: its row's primary key tells it from others";
    if (!is_join && !has_only_keys(hop.relationship)) return "a foreign key's relationship takes no properties";
    if (!has_only_keys(hop.node) || (is_join && !has_only_keys(star.centre))) {
      return "a node of another table takes only its keys, such as {!id: customer_id}";
    }
  }
  return {};
}

}  // namespace

ColumnType Table::type_of(std::string_view column) const {
  const auto found = types.find(column);
  return found == types.end() ? ColumnType{} : found->second;
}

Options Mapping::options() {
  return {
      Option::text("node.*", "After a table's name: its node and foreign keys, such as (:A{!id})-[:R]->(:B{!id: b})."),
      Option::text("relationship.*",
                   "After a join table's name: its relationship, such as (:A{!id: a})-[:R]->(:B{!id: b})."),
      Option::list("types.*", "After a table's name, for events without a schema: such as born:Date,price:Decimal(2)."),
      Option::list(
          "on.delete.*",
          "After a table's name: what a delete of the row that it refers to does, once or for each foreign key. "
          "One of restrict, set-null, cascade and deferred."),
      Option::list("skip.tables", "Tables whose events change nothing.")};
}

Mapping::Mapping(const Settings& settings) {
  for (const std::string_view name : settings.list("skip.tables")) by_name_[name] = nullptr;
  bool has_any = false;
  for (const Setting& setting : settings.all()) {
    const bool is_join = view(setting.key).starts_with("relationship.");
    if (!is_join && !view(setting.key).starts_with("node.")) continue;
    has_any = true;
    add(settings, setting, is_join);
  }
  if (!has_any) settings.complain("node.<table>", "is needed for at least one table, such as (:Customer{!id})");
  for (const Setting& setting : settings.all()) {
    if (view(setting.key).starts_with("types.")) add_types(settings, setting);
    if (view(setting.key).starts_with(on_delete_prefix)) add_on_delete(settings, view(setting.key));
  }
  for (Table& table : tables_) {
    for (Table& other : tables_) check_pair(settings, table, other);
    for (const Link& link : table.links) check_end(settings, table, link.node, tables_);
    if (table.is_join) check_end(settings, table, table.node, tables_);
  }
}

Element Mapping::resolved(neo4j::PatternElement parsed) {
  const auto names = storage_.arena().allocate<Text>(parsed.labels.size());
  std::ranges::transform(parsed.labels, names.begin(),
                         [&](const auto& label) { return text(storage_.arena().copy(label)); });
  return {std::move(parsed), names};
}

void Mapping::add(const Settings& settings, const Setting& setting, bool is_join) {
  const std::string_view option = view(setting.key);
  const auto star = neo4j::parse_star(view(setting.value));
  if (!star) return settings.complain(option, star.error());
  if (const auto fault = fault_of(*star, is_join); !fault.empty()) return settings.complain(option, fault);

  Table& table = tables_.emplace_back(after_dot(setting.key), option, is_join, resolved(star->centre));
  if (!by_name_.emplace(table.name, &table).second) settings.complain(option, "this table is named twice");
  const auto withhold = [&](const std::vector<Selector>& selectors) {
    for (const Selector& selector : selectors) table.not_in_rest.push_back(selector.field);
  };
  const neo4j::PatternElement& own = is_join ? star->hops[0].relationship : star->centre;
  table.not_in_rest = own.excludes;
  withhold(own.includes);
  withhold(table.node.keys);
  for (const neo4j::Hop& hop : star->hops) {
    table.links.push_back({resolved(hop.relationship), resolved(hop.node), hop.points_left});
    withhold(hop.node.keys);
  }
}

Table* Mapping::mapped(const Settings& settings, std::string_view option, std::string_view name) {
  const auto found = by_name_.find(name);
  if (found != by_name_.end() && found->second != nullptr) return found->second;
  settings.complain(option, "no such table is mapped");
  return nullptr;
}

void Mapping::add_on_delete(const Settings& settings, std::string_view option) {
  Table* table = mapped(settings, option, option.substr(on_delete_prefix.size()));
  if (table == nullptr) return;
  const std::vector<std::string_view> names = settings.list(option);
  if (names.size() != 1 && names.size() != table->links.size()) {
    return settings.complain(option, "must have one value, or one for each relationship of the table's mapping");
  }
  for (size_t index = 0; index < table->links.size(); ++index) {
    Link& link = table->links[index];
    link.on_delete = static_cast<OnDelete>(std::ranges::find(on_delete_names, names[index % names.size()]) -
                                           on_delete_names.begin());
    if (link.on_delete == OnDelete::unsaid)
      return settings.complain(option, "must be restrict, set-null, cascade or deferred");
    if (!table->is_join) {
      hold_foreign_key(settings, *table, link);
    } else if (link.on_delete == OnDelete::deferred) {
      settings.complain(option, "a relationship cannot outlast its end: map the table as a node with two foreign keys");
    }
  }
}

void Mapping::add_types(const Settings& settings, const Setting& setting) {
  const std::string_view option = view(setting.key);
  Table* table = mapped(settings, option, after_dot(setting.key));
  if (table == nullptr) return;
  for (const std::string_view item : settings.list(option)) {
    const size_t colon = item.rfind(':');
    const auto type = ColumnType::named(item.substr(std::min(item.find_first_not_of(' ', colon + 1), item.size())));
    if (colon == std::string_view::npos || !type) {
      settings.complain(option, fmt::format("\"{}\" is not a column and its type, such as born:Date, "
                                            "seen:MicroTimestamp or price:Decimal(2)",
                                            item));
    } else {
      table->types[item.substr(0, colon)] = *type;
    }
  }
}

const Table* Mapping::table_of(const Value& source) const {
  const std::string_view table = text_in(source, "table");
  fmt::memory_buffer name;
  for (const std::string_view part : {text_in(source, "db"), text_in(source, "schema")}) {
    if (part.empty()) continue;
    name.append(part);
    name.push_back('.');
  }
  name.append(table);
  return table_named({name.data(), name.size()});
}

// The longest name that the text ends in, after a dot.
const Table* Mapping::table_named(std::string_view name) const {
  for (std::string_view rest = name;; rest.remove_prefix(rest.find('.') + 1)) {
    if (const auto found = by_name_.find(rest); found != by_name_.end()) return found->second;
    if (!rest.contains('.')) {
      throw bad_record(
          fmt::format("{0} is not mapped: set decoder.node.{1} or decoder.relationship.{1}, or list it in "
                      "decoder.skip.tables",
                      name, rest));
    }
  }
}

}  // namespace graft::debezium
