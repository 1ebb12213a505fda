// Graft's own paths for watching and mending connectors. The arguments must outlive the router.
#pragma once

#include "core/cluster/worker.hpp"
#include "core/operations/replays.hpp"
#include "core/rest/router.hpp"

namespace graft::core {

// /metrics and /health/…
void add_monitoring_routes(Router& router, const Worker& worker);
// /connectors/{name}/chains
void add_chain_route(Router& router, const Worker& worker);
// /connectors/{name}/diff
void add_diff_route(Router& router, const Worker& worker, const Secrets& secrets);
// /connectors/{name}/tap
void add_tap_route(Router& router, const Worker& worker);
// /connectors/{name}/dead-letters
void add_dead_letter_routes(Router& router, const Worker& worker, Replays& replays);

}  // namespace graft::core
