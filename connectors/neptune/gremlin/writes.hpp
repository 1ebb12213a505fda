// A request as one traversal. It gives one result if it took effect, and none if a guard stopped it.
#pragma once

#include "connectors/neptune/writing/store.hpp"

namespace graft::gremlin {

struct Dialect {
  bool is_neptune = false;
  bool has_offset_dates = false;

  neptune::Rebuilding rebuilding() const {
    return is_neptune ? neptune::Rebuilding::to_remove_labels : neptune::Rebuilding::always;
  }
};

// What has to be committed first; empty if nothing. See rebuilding.hpp.
std::string parking_traversal(const neptune::Request& request, Dialect dialect);

std::string write_traversal(const neptune::Request& request, Dialect dialect);

}  // namespace graft::gremlin
