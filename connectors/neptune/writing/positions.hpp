// The vertices in which a connector stores how far it has written each partition.
#pragma once

#include "store.hpp"

namespace graft::neptune {

inline constexpr std::string_view position_label = "GraftOffset";

// The guards and edits that go before a request's own.
class Moves {
 public:
  Moves(std::string_view connector, Arena arena) : connector_(connector), arena_(arena) {}

  // An epoch of 0 in `from` makes the vertex. An absent topic id in `to` leaves the stored one.
  void add(const Position& from, const Position& to);

  std::vector<Guard> guards;
  std::vector<Edit> edits;

 private:
  std::string_view connector_;
  Arena arena_;
};

void load_positions(Call call, Store& store, std::string_view connector, std::span<Position> positions);

}  // namespace graft::neptune
