// What each table stands for in the graph.
#pragma once

#include <deque>
#include <map>

#include "columns.hpp"
#include "connectors/patterns/pattern_parser.hpp"

namespace graft::debezium {

using neo4j::Selector;

struct Element : neo4j::PatternElement {
  // The labels, or the type. They last as long as the mapping.
  std::span<const Text> names;
};

// What the delete of a row does to those that refer to it. `deferred`: nothing, and the row may come back.
enum class OnDelete : uint8_t { restrict, set_null, cascade, deferred, unsaid };

struct Link {
  Element relationship;
  Element node;
  bool points_left = false;
  OnDelete on_delete = OnDelete::unsaid;
  // For each of `node`'s keys, the property in which the row's own node holds it. Empty unless it holds all.
  std::vector<std::string> held_in{};

  // Foreign keys of one kind cannot be told apart in the graph, so they are kept up together.
  bool is_like(const Link& other) const {
    return relationship.labels == other.relationship.labels && points_left == other.points_left;
  }
};

struct Table;

// A foreign key, or a join table's two.
struct Referrer {
  const Table* table;
  const Link* link;
};

struct Table {
  ColumnType type_of(std::string_view column) const;

  std::string_view name;
  std::string_view option;
  // A row is the relationship of the one link, from `node` to the link's. Otherwise it is `node`.
  bool is_join = false;
  Element node;
  std::vector<Link> links;
  // What the mapping leaves out or has another use for.
  std::vector<std::string> not_in_rest;
  std::map<std::string_view, ColumnType> types;
  // Whether no other table makes elements of its label or type.
  bool is_alone = true;
  // Those that name its nodes.
  std::vector<Referrer> referrers;
  // A table whose foreign key leads from this one or to it, and has no `on.delete`. A join table is none.
  const Table* lacks_on_delete = nullptr;
};

class Mapping {
 public:
  static Options options();
  explicit Mapping(const Settings& settings);

  // Null for a table that is skipped. Throws bad_record for one that the config does not name.
  const Table* table_of(const Value& source) const;
  const Table* table_named(std::string_view name) const;

 private:
  void add(const Settings& settings, const Setting& setting, bool is_join);
  Table* mapped(const Settings& settings, std::string_view option, std::string_view name);
  void add_on_delete(const Settings& settings, std::string_view option);
  void add_types(const Settings& settings, const Setting& setting);
  Element resolved(neo4j::PatternElement parsed);

  ArenaStorage storage_;
  std::deque<Table> tables_;
  std::map<std::string_view, Table*> by_name_;
};

}  // namespace graft::debezium
