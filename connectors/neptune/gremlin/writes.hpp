// A request as one traversal. It gives one result if it took effect, and none if a guard stopped it.
#pragma once

#include "connectors/neptune/writing/store.hpp"

namespace graft::gremlin {

struct Dialect {
  bool is_neptune = false;
  bool has_offset_dates = false;
};

std::string write_traversal(const neptune::Request& request, Dialect dialect);

}  // namespace graft::gremlin
