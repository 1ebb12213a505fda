// Reading, changing and resetting a connector's offsets.
#pragma once

#include "core/cluster/worker.hpp"
#include "core/rest/router.hpp"

namespace graft::core {

void add_offset_routes(Router& router, Worker& worker);

}  // namespace graft::core
