// The server's constraints and indexes: read for the planner, added to for source ids and swept nodes, and asked for
// where other keys lack one.
#pragma once

#include <chrono>
#include <map>
#include <set>

#include "connectors/bolt/client.hpp"
#include "connectors/graph/forms.hpp"
#include "graft/outputs.hpp"

namespace graft::neo4j {

// The texts of a list in a reply.
graph::Names names_in(const Value& list);

class ServerSchema {
 public:
  ServerSchema(const Settings& settings, Host host);

  const graph::Target& target() const { return target_; }

  void read(Call call, bolt::Connection& connection);

  // Outside a transaction, before the items are planned.
  void prepare(Call call, bolt::Client& client, std::span<const Item> items);

  // Gives a notice for each key that has no index.
  void advise(const std::deque<graph::Form>& forms);

  void note_together(const graph::Names& labels);

  // Whether the server, asked for this very batch, refuses a second node that the selector matches.
  bool is_unique(const graph::Selector& node) const;

 private:
  using Indexes = std::multimap<std::pair<uint8_t, std::string>, graph::Names>;

  void index(Call call, bolt::Client& client, uint8_t entity, std::string_view label, std::string_view key);
  void require_unique(Call call, bolt::Client& client, const Identity& node);
  bool has_unique(const graph::Selector& node) const;
  bool is_indexed(uint8_t entity, const graph::NameSet& labels, const graph::NameSet& keys) const;

  Host host_;
  graph::Target target_;
  Indexes indexes_;
  bool is_current_ = false;
  std::optional<std::chrono::steady_clock::time_point> read_at_;
  std::set<std::pair<uint8_t, std::string>> tried_indexes_;
  std::map<std::string, std::pair<graph::Names, graph::Names>> advised_;  // the labels and keys of each notice
};

}  // namespace graft::neo4j
