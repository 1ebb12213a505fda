// Listing the plugins and their options, and validating a config against them.
#pragma once

#include "core/cluster/worker.hpp"
#include "core/rest/router.hpp"

namespace graft::core {

void add_plugin_routes(Router& router, const Worker& worker, const Validator& validator);

}  // namespace graft::core
