// GET /plugins and POST /preview.
#pragma once

#include "core/config/worker_config.hpp"
#include "core/plugin/registry.hpp"
#include "core/rest/router.hpp"

namespace graft::core {

// Both must outlive the router.
void add_preview_routes(Router& router, const Registry& registry, const WorkerConfig& worker);

}  // namespace graft::core
