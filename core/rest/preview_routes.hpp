// GET /plugins and POST /preview.
#pragma once

#include "core/cluster/worker.hpp"
#include "core/rest/router.hpp"

namespace graft::core {

// The arguments must outlive the router.
void add_preview_routes(Router& router, const Worker& worker, const Registry& registry, const WorkerConfig& settings);

}  // namespace graft::core
