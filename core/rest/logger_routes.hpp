// Reading and setting log levels while the worker runs.
#pragma once

#include "core/cluster/worker.hpp"
#include "core/rest/router.hpp"

namespace graft::core {

void add_logger_routes(Router& router, Worker& worker);

}  // namespace graft::core
