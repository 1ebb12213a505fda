// Routing in the syntax of the Streams plugin, such as Person{*};Movie{title,released}.
#pragma once

#include <string>
#include <vector>

#include "graft/options.hpp"

namespace graft::neo4j {

struct Route {
  std::string topic;
  bool is_for_nodes = true;
  std::string database;               // any, when empty
  std::vector<std::string> names;     // any one of these labels, or the type; all, when empty
  std::vector<std::string> included;  // all, when empty
  std::vector<std::string> excluded;
  bool all_keys = false;
};

class Routes {
 public:
  static Options options();

  // Complains of every option that is wrong.
  explicit Routes(const Settings& settings);

  // Those that hold in one database. Throws if there is none.
  std::vector<Route> in_database(std::string_view database) const;

  // The same, as the extension takes them. Equal settings give equal text.
  std::string to_json(std::string_view database) const;

 private:
  void read(const Settings& settings, std::string_view key, std::string_view rest, bool is_for_nodes);

  std::vector<Route> all_;
  bool publishes_unrouted_kind_;
};

}  // namespace graft::neo4j
