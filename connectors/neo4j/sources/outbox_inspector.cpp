// Describes a database as the outbox's stream would, for `graft verify`. It reads the graph itself and shares no
// routing code with the extension, so that a fault in either shows.
#include <fmt/format.h>

#include <set>

#include "connectors/neo4j/reading/pages.hpp"
#include "graft/inspector.hpp"
#include "routes.hpp"
#include "sources.hpp"
#include "streams_values.hpp"

namespace graft::neo4j {
namespace {

constexpr std::string_view node_columns = "id(n), labels(n), properties(n)";
constexpr std::string_view relationship_columns =
    "id(r), [type(r)], properties(r), "
    "id(a), labels(a), [key IN $given WHERE a[key] IS NOT NULL | [key, a[key]]], "
    "id(b), labels(b), [key IN $given WHERE b[key] IS NOT NULL | [key, b[key]]]";

bool has_text(const Value& list, std::string_view wanted) {
  return std::ranges::any_of(items(list), [&](const Value& each) { return view(each) == wanted; });
}

// The routes by which one topic shows an element.
using View = std::vector<const Route*>;

bool shows(const View& routes, std::string_view property) {
  const auto includes = [&](const Route* route) {
    return route->included.empty() || std::ranges::contains(route->included, property);
  };
  const auto excludes = [&](const Route* route) { return std::ranges::contains(route->excluded, property); };
  return std::ranges::any_of(routes, includes) && std::ranges::none_of(routes, excludes);
}

// Events that create, with the members that a transform may look for.
class Events {
 public:
  Events(Arena arena, std::string_view hostname)
      : arena_(arena),
        records_(arena),
        meta_(map({member("timestamp", make_int(0)), member("username", make_string("")), member("txId", make_int(0)),
                   member("txEventId", make_int(0)), member("txEventsCount", make_int(1)),
                   member("operation", make_string("created")),
                   member("source", map({member("hostname", make_string(hostname))}))})) {}

  // `row` starts with id and labels, or with id and type and has the ends in columns 3 and 6.
  void add(std::string_view topic, bool is_node, std::span<const Value> row, std::span<const Member> properties) {
    const auto values = arena_.clone(properties);
    const auto types = arena_.copy(values);
    for (size_t index = 0; index < values.size(); ++index) {
      types[index].value = make_string(java_type(values[index].value, arena_));
      values[index].value = streams_value(values[index].value, arena_);
    }
    const std::string_view type = is_node ? "node" : "relationship";
    const Member state = member("properties", make_map(values));
    ArenaVector<Member> payload(arena_, 7);
    payload.push_back(member("id", id_text("", row[0])));
    payload.push_back(member("type", make_string(type)));
    if (!is_node) {
      payload.push_back(member("label", arena_.clone(items(row[1])[0])));
      payload.push_back(member("start", end(row.subspan(3))));
      payload.push_back(member("end", end(row.subspan(6))));
    }
    payload.push_back(member("before", null_value));
    payload.push_back(member("after", is_node ? map({member("labels", arena_.clone(row[1])), state}) : map({state})));
    const Value schema = map({member("properties", make_map(types)), member("constraints", make_list({}))});
    records_.push_back(make_record(
        topic, id_text(is_node ? "node:" : "relationship:", row[0]),
        map({member("meta", meta_), member("payload", make_map(payload.span())), member("schema", schema)})));
  }

  std::span<const Record> records() const { return records_.span(); }

 private:
  Value map(std::initializer_list<Member> members) const { return make_map(arena_.array(members)); }

  Value id_text(std::string_view prefix, const Value& id) const {
    return make_string(arena_.copy(std::string_view(fmt::format("{}{}", prefix, id.as.integer))));
  }

  Value end(std::span<const Value> node) const {
    return map({member("id", id_text("", node[0])), member("labels", arena_.clone(node[1])), member("ids", map({}))});
  }

  Arena arena_;
  ArenaVector<Record> records_;
  Value meta_;
};

class OutboxInspector {
 public:
  static constexpr const char* name = "neo4j-outbox";
  static constexpr const char* doc = "Describes a database as the source neo4j-outbox would.";

  OutboxInspector(const Settings& settings, Host /*host*/) : config_(bolt::read_config(settings)), all_(settings) {}

  std::span<const Record> describe(Call call, Text& cursor) {
    if (is_absent(cursor)) read_schema(call);
    const Page page = read_page(call, client_, {node_columns, relationship_columns, make_list(key_names_)}, cursor);
    Events events(call.arena(), config_.seeds.front().host);
    for (const Value& each : page.rows) {
      const auto row = items(each);
      for (const View& routes : views_of(page.has_nodes, row[1])) {
        const std::string_view topic = routes.front()->topic;
        ArenaVector<Member> shown(call.arena(), row[2].size);
        for (const Member& property : members(row[2])) {
          if (shows(routes, view(property.name))) shown.push_back(property);
        }
        events.add(topic, page.has_nodes, row, shown.span());
        if (page.has_nodes) continue;
        for (const auto end : {row.subspan(3), row.subspan(6)}) {
          if (views_of(true, end[1]).empty()) events.add(topic, true, end, keys_of(end[1], end[2]));
        }
      }
    }
    return events.records();
  }

 private:
  void read_schema(Call call) {
    bolt::Connection& connection = client_.connection(call);
    routes_ = all_.in_database(view(items(connection.query(call, "CALL db.info() YIELD name").rows.at(0))[0]));
    const auto takes_every_node = [](const Route& route) { return route.is_for_nodes && route.names.empty(); };
    if (std::ranges::any_of(routes_, takes_every_node)) return;
    const bolt::Result& result = connection.query(call,
                                                  "SHOW CONSTRAINTS YIELD type, entityType, labelsOrTypes, properties "
                                                  "WHERE entityType = 'NODE' AND (type CONTAINS 'UNIQUE' OR type ENDS "
                                                  "WITH 'KEY') RETURN labelsOrTypes, properties");
    constraints_ = items(schema_.arena().clone(make_list(result.rows)));
    std::set<std::string_view> names;
    for (const Value& constraint : constraints_) {
      for (const Value& key : items(items(constraint)[1])) names.insert(view(key));
    }
    key_names_.clear();
    std::ranges::transform(names, std::back_inserter(key_names_), make_string);
  }

  std::vector<View> views_of(bool is_node, const Value& names) const {
    std::vector<View> views;
    for (const Route& route : routes_) {
      const auto is_named = [&](const std::string& each) { return has_text(names, each); };
      if (route.is_for_nodes != is_node || (!route.names.empty() && std::ranges::none_of(route.names, is_named)))
        continue;
      if (views.empty() || views.back().front()->topic != route.topic) views.emplace_back();
      views.back().push_back(&route);
    }
    return views;
  }

  // An end that no route matches is shown with nothing but its complete keys. `held` has pairs of name and value.
  std::vector<Member> keys_of(const Value& labels, const Value& held) const {
    std::vector<Member> all;
    for (const Value& pair : items(held)) all.push_back(member(view(items(pair)[0]), items(pair)[1]));
    const auto is_held = [&](const Value& key) { return find(all, view(key)) != nullptr; };
    std::vector<Member> keys;
    std::ranges::copy_if(all, std::back_inserter(keys), [&](const Member& each) {
      return std::ranges::any_of(constraints_, [&](const Value& constraint) {
        const auto columns = items(constraint);
        return has_text(labels, view(items(columns[0])[0])) && has_text(columns[1], view(each.name)) &&
               std::ranges::all_of(items(columns[1]), is_held);
      });
    });
    return keys;
  }

  bolt::Config config_;
  bolt::Client client_{config_};
  Routes all_;
  std::vector<Route> routes_;  // those of one kind and topic are neighbours
  ArenaStorage schema_;
  std::span<const Value> constraints_;
  std::vector<Value> key_names_;
};

}  // namespace

const graft_plugin* outbox_inspector() { return source_inspector<OutboxInspector>(); }

}  // namespace graft::neo4j
