#include "schema.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "connectors/cypher/quoting.hpp"
#include "connectors/cypher/statement.hpp"
#include "connectors/graph/hints.hpp"

namespace graft::neo4j {
namespace {

using namespace std::chrono_literals;
using cypher::quote;
using graph::Names;
using graph::NameSet;

constexpr size_t max_notices = 20;
constexpr size_t large_batch = 1000;

// Asking takes a few milliseconds. That is nothing to a large batch, and one record alone has little to fold.
std::chrono::seconds allowed_age(size_t item_count) {
  if (item_count >= large_batch) return 0s;
  return item_count > 1 ? 1s : 10s;
}

// A row of entity type, labels, properties and a boolean.
graph::Constraint described(const Value& row) {
  const auto columns = items(row);
  if (columns.size() != 4 || columns[0].kind != GRAFT_STRING || names_in(columns[1]).empty()) {
    throw fatal("the server described its schema in a form that is not known");
  }
  return {view(columns[0]) == "NODE" ? uint8_t{GRAFT_NODE} : uint8_t{GRAFT_RELATIONSHIP}, names_in(columns[1])[0],
          names_in(columns[2]), columns[3].as.integer != 0};
}

std::string properties_text(const NameSet& keys) {
  return fmt::format("{}", fmt::join(keys | std::views::transform([](auto key) { return "n." + quote(key); }), ", "));
}

std::string constraint_statement(std::string_view label, const NameSet& keys) {
  const std::string properties = properties_text(keys);
  return fmt::format("CREATE CONSTRAINT IF NOT EXISTS FOR (n:{}) REQUIRE {} IS UNIQUE", quote(label),
                     keys.size() == 1 ? properties : "(" + properties + ")");
}

std::string index_statement(uint8_t entity, std::string_view label, const NameSet& keys) {
  const std::string element = "n:" + quote(label);
  return fmt::format("CREATE INDEX IF NOT EXISTS FOR {} ON ({})",
                     entity == GRAFT_NODE ? "(" + element + ")" : "()-[" + element + "]-()", properties_text(keys));
}

}  // namespace

Names names_in(const Value& list) {
  Names names;
  for (const Value& name : items(list)) {
    if (name.kind == GRAFT_STRING) names.emplace_back(view(name));
  }
  return names;
}

ServerSchema::ServerSchema(const Settings& settings, Host host)
    : host_(host),
      target_{.source_label = std::string(settings.text("source.id.label")),
              .source_property = std::string(settings.text("source.id.property"))} {
  for (const std::string_view key : {"source.id.label", "source.id.property"}) {
    if (settings.text(key).empty() || settings.text(key).contains('\0')) settings.complain(key, "must be a name");
  }
}

void ServerSchema::read(Call call, bolt::Connection& connection) {
  connection.run(
      "SHOW CONSTRAINTS YIELD type, entityType, labelsOrTypes, properties WHERE size(properties) > 0 "
      "RETURN entityType, labelsOrTypes, properties, type CONTAINS 'UNIQUE' OR type ENDS WITH 'KEY'");
  connection.run(
      "SHOW INDEXES YIELD type, state, entityType, labelsOrTypes, properties "
      "WHERE type IN ['RANGE', 'BTREE'] AND state <> 'FAILED' RETURN entityType, labelsOrTypes, properties, false");
  const auto results = connection.sync(call);
  target_.constraints.clear();
  for (const Value& row : results[0].rows) {
    graph::Constraint constraint = described(row);
    if (constraint.label != "GraftOffset") target_.constraints.push_back(std::move(constraint));
  }
  indexes_.clear();
  for (const Value& row : results[1].rows) {
    const graph::Constraint index = described(row);
    indexes_.emplace(std::pair(index.entity, index.label), index.properties);
  }
  read_at_ = std::chrono::steady_clock::now();
  std::erase_if(advised_, [&](const auto& advice) {
    const auto& [labels, keys] = advice.second;
    if (!is_indexed(GRAFT_NODE, graph::name_set(labels), graph::name_set(keys))) return false;
    host_.notice(advice.first, "");
    return true;
  });
}

void ServerSchema::prepare(Call call, bolt::Client& client, std::span<const Item> items) {
  is_current_ = !read_at_ || std::chrono::steady_clock::now() - *read_at_ >= allowed_age(items.size());
  if (is_current_) read(call, client.connection(call));
  bool has_source_nodes = false;
  std::set<std::string_view> types;
  std::map<std::string_view, std::string_view> swept_keys;  // by label
  for (const Item& item : items) {
    for (const Change& change : changes(item)) {
      const bool is_by_source_id = change.identity.by == GRAFT_BY_SOURCE_ID;
      has_source_nodes |= is_by_source_id && change.entity == GRAFT_NODE;
      if ((change.flags & graph::hint::renames) != 0) require_unique(call, client, change.identity);
      if ((change.flags & GRAFT_SWEEP) != 0) {
        const Identity& node = change.ends[0].node;
        swept_keys[view(node.labels[0])] = view(node.keys[0].name);
      }
      for (const End& end : ends(change)) {
        has_source_nodes |= end.mode != GRAFT_END_ANY && end.node.by == GRAFT_BY_SOURCE_ID;
        // Between two known ends a relationship is found without an index, which would slow every write of its type.
        if (end.mode == GRAFT_END_ANY && is_by_source_id && change.identity.label_count == 1) {
          types.insert(view(change.identity.labels[0]));
        }
      }
    }
  }
  if (has_source_nodes) index(call, client, GRAFT_NODE, target_.source_label, target_.source_property);
  for (const std::string_view type : types) index(call, client, GRAFT_RELATIONSHIP, type, target_.source_property);
  for (const auto& [label, key] : swept_keys) index(call, client, GRAFT_NODE, label, key);
}

// A graph that another connector filled may hold an id twice, and then takes only a plain index.
void ServerSchema::index(Call call, bolt::Client& client, uint8_t entity, std::string_view label,
                         std::string_view key) {
  const NameSet keys{key};
  const std::pair<uint8_t, std::string> subject(entity, label);
  if (is_indexed(entity, {label}, keys) || tried_indexes_.contains(subject)) return;
  std::vector<std::string> statements{index_statement(entity, label, keys)};
  if (entity == GRAFT_NODE) statements.insert(statements.begin(), constraint_statement(label, keys));
  for (const std::string& statement : statements) {
    try {
      client.connection(call).query(call, statement);
      host_.log(GRAFT_LOG_INFO, "ran " + statement);
    } catch (const bolt::Failure& failure) {
      if (failure.status() == GRAFT_RETRY && !failure.code().contains(".Schema.")) throw;
      host_.log(GRAFT_LOG_WARNING, fmt::format("could not run {}: {}", statement, failure.code()));
    }
    read(call, client.connection(call));
    if (is_indexed(entity, {label}, keys)) return;
  }
  tried_indexes_.insert(subject);
}

// Nothing else would stop a rename from giving two nodes one key.
void ServerSchema::require_unique(Call call, bolt::Client& client, const Identity& node) {
  const graph::Selector selector = graph::selector_of(GRAFT_NODE, node, target_);
  if (has_unique(selector)) return;
  if (selector.labels.empty()) throw bad_record("a node without a label cannot be given another key");
  const std::string statement = constraint_statement(selector.labels[0], selector.keys);
  try {
    client.connection(call).query(call, statement);
  } catch (const bolt::Failure& failure) {
    if (failure.status() == GRAFT_RETRY && !failure.code().contains(".Schema.")) throw;
    throw bad_record(fmt::format("a node's key can change only under a constraint, and {} was refused: {}", statement,
                                 failure.message()));
  }
  host_.log(GRAFT_LOG_INFO, "ran " + statement);
  read(call, client.connection(call));
}

bool ServerSchema::is_indexed(uint8_t entity, const NameSet& labels, const NameSet& keys) const {
  return std::ranges::any_of(labels, [&](std::string_view label) {
    const auto [first, last] = indexes_.equal_range({entity, std::string(label)});
    return std::any_of(first, last,
                       [&](const auto& index) { return graph::includes(keys, graph::name_set(index.second)); });
  });
}

bool ServerSchema::is_unique(const graph::Selector& node) const { return is_current_ && has_unique(node); }

bool ServerSchema::has_unique(const graph::Selector& node) const {
  return std::ranges::any_of(target_.constraints, [&](const graph::Constraint& constraint) {
    return constraint.is_unique && constraint.entity == GRAFT_NODE && graph::contains(node.labels, constraint.label) &&
           graph::includes(node.keys, graph::name_set(constraint.properties));
  });
}

void ServerSchema::advise(const std::deque<graph::Form>& forms) {
  for (const graph::Form& form : forms) {
    const auto& [by, labels, keys] = form.shape.identity;
    if (advised_.size() == max_notices) return;
    if (form.shape.entity != GRAFT_NODE || form.shape.operation == GRAFT_CREATE || graph::is_targets_id(by) ||
        keys.empty() || is_indexed(GRAFT_NODE, labels, keys)) {
      continue;
    }
    const std::string node = fmt::format("(n{}) by {}", cypher::labels_text(labels), properties_text(keys));
    const auto [entry, is_new] =
        advised_.try_emplace("index " + node, Names(labels.begin(), labels.end()), Names(keys.begin(), keys.end()));
    if (!is_new) continue;
    host_.notice(entry->first,
                 labels.empty()
                     ? fmt::format("finding {} reads every node, since no index serves without a label. Name one", node)
                     : fmt::format("no index finds {}, so each change reads every node of the label. Run: {}", node,
                                   constraint_statement(labels[0], keys)));
  }
}

void ServerSchema::note_together(const Names& labels) {
  if (!std::ranges::contains(target_.label_sets, labels)) target_.label_sets.push_back(labels);
}

}  // namespace graft::neo4j
