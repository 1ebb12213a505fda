// Reads and takes over the positions that a connector stores in GraftOffset nodes.
#pragma once

#include <string>

#include "connectors/bolt/client.hpp"
#include "graft/outputs.hpp"

namespace graft::neo4j {

class Positions {
 public:
  static Options options();

  Positions(const Settings& settings, Host host);

  void load(Call call, bolt::Client& client, std::span<Position> positions) const;
  void claim(Call call, bolt::Client& client, std::span<const Position> seen, std::span<const Position> wanted) const;

 private:
  void refuse_to_repeat(Call call, bolt::Client& client, std::span<const Position> fresh) const;

  std::string connector_;
  std::string previous_label_;
};

}  // namespace graft::neo4j
