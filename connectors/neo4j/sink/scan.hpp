// Reading a copy back, and saying what that should give.
#pragma once

#include "connectors/bolt/client.hpp"
#include "graft/change.hpp"

namespace graft::neo4j {

class Scan {
 public:
  explicit Scan(const Settings& settings);

  // An element that has a source id is known by it, and given without the label and property that hold it. Any other is
  // known by its internal id.
  std::span<const Change> next_page(Call call, bolt::Client& client, Text& cursor) const;

 private:
  Change element(const Value& row, bool is_node, Arena arena) const;

  std::string_view label_;
  std::string_view property_;
};

const graft_plugin* copy_inspector();

}  // namespace graft::neo4j
