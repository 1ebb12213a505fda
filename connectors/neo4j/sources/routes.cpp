#include "routes.hpp"

#include <fmt/format.h>

#include <tuple>

#include "plugins/support/json.hpp"
#include "scanner.hpp"

namespace graft::neo4j {
namespace {

constexpr std::string_view nodes_prefix = "topic.nodes.";
constexpr std::string_view relationships_prefix = "topic.relationships.";
constexpr std::string_view strategy_suffix = ".key_strategy";
constexpr std::string_view database_infix = ".from.";

// The plugin took names such as first-name without backticks.
std::string loose_name(Scanner& in) {
  if (in.take("`")) return in.quoted('`');
  if (!in.is_at_name()) in.refuse("a name");
  return std::string(in.until(":;,{}*` \t\r\n"));
}

void read_properties(Scanner& in, Route& route) {
  bool has_all = false;
  do {
    if (in.take("*")) {
      has_all = true;
    } else {
      (in.take("-") ? route.excluded : route.included).push_back(loose_name(in));
    }
  } while (in.take(","));
  in.expect("}");
  if (has_all) route.included.clear();
}

Route read_pattern(Scanner& in, Route route) {
  if (!in.take("*")) {
    in.take(":");
    do {
      route.names.push_back(loose_name(in));
    } while (route.is_for_nodes && in.take(":"));
  }
  if (in.take("{")) read_properties(in, route);
  if (!in.is_at_end()) in.expect(";");
  return route;
}

Value list_of(const std::vector<std::string>& texts, Arena arena) {
  const auto list = arena.allocate<Value>(texts.size());
  std::ranges::transform(texts, list.begin(), make_string);
  return make_list(list);
}

}  // namespace

Options Routes::options() {
  return {
      Option::text("topic.nodes.*", "The nodes for the topic that ends the key, such as Person{*};Movie{-budget}."),
      Option::text("topic.relationships.*",
                   "The relationships for the topic that ends the key, such as ACTED_IN{roles}. With .key_strategy "
                   "after the topic: whether an end's ids are its smallest key (default) or all of them (all)."),
      Option::boolean("publish.unrouted.kind",
                      "With routes only for nodes or only for relationships: whether all of the other kind go to the "
                      "topic named after the database, as in the Streams plugin.")
          .fallback("false"),
  };
}

Routes::Routes(const Settings& settings) : publishes_unrouted_kind_(settings.boolean("publish.unrouted.kind")) {
  for (const Setting& setting : settings.all()) {
    const std::string_view key = view(setting.key);
    try {
      if (key.starts_with(nodes_prefix)) read(settings, key, key.substr(nodes_prefix.size()), true);
      if (key.starts_with(relationships_prefix)) read(settings, key, key.substr(relationships_prefix.size()), false);
    } catch (const std::invalid_argument& error) {
      settings.complain(key, error.what());
    }
  }
  std::ranges::stable_sort(all_, {}, [](const Route& route) { return std::tie(route.is_for_nodes, route.topic); });
}

void Routes::read(const Settings& settings, std::string_view key, std::string_view rest, bool is_for_nodes) {
  if (!is_for_nodes && rest.ends_with(strategy_suffix)) {
    const std::string_view strategy = settings.text(key);
    if (strategy == "default" || strategy == "DEFAULT" || strategy == "all" || strategy == "ALL") return;
    throw std::invalid_argument("must be default or all");
  }
  const size_t from = rest.rfind(database_infix);
  Route route{std::string(rest.substr(0, from)), is_for_nodes};
  check_topic_name(route.topic);
  if (from != std::string_view::npos) route.database = rest.substr(from + database_infix.size());
  for (const std::string_view owner : {rest, std::string_view(route.topic)}) {
    const auto strategy = settings.text(fmt::format("{}{}{}", relationships_prefix, owner, strategy_suffix));
    route.all_keys = route.all_keys || (!is_for_nodes && (strategy == "all" || strategy == "ALL"));
  }
  Scanner in(settings.text(key));
  do {
    all_.push_back(read_pattern(in, route));
  } while (!in.is_at_end());
}

std::vector<Route> Routes::in_database(std::string_view database) const {
  const auto is_elsewhere = [&](const Route& route) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    return !route.database.empty() && !std::ranges::equal(route.database, database, {}, lower, lower);
  };
  std::vector<Route> routes = all_;
  std::erase_if(routes, is_elsewhere);
  for (const bool is_for_nodes : {true, false}) {
    if (all_.empty() ||
        (publishes_unrouted_kind_ && !std::ranges::contains(routes, is_for_nodes, &Route::is_for_nodes))) {
      routes.push_back({std::string(database), is_for_nodes});
    }
  }
  if (routes.empty()) throw fatal(fmt::format("every route is for another database than {}", database));
  return routes;
}

std::string Routes::to_json(std::string_view database) const {
  const std::vector<Route> routes = in_database(database);
  ArenaStorage storage;
  const Arena arena = storage.arena();
  std::vector<Value> described;
  described.reserve(routes.size());
  for (const Route& route : routes) {
    described.push_back(make_map(arena.array(
        {member("topic", make_string(route.topic)), member("nodes", make_bool(route.is_for_nodes)),
         member("names", list_of(route.names, arena)), member("included", list_of(route.included, arena)),
         member("excluded", list_of(route.excluded, arena)), member("allKeys", make_bool(route.all_keys))})));
  }
  return graft::to_json(make_list(described));
}

}  // namespace graft::neo4j
