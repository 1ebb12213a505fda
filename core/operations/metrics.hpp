// The worker's metrics in Prometheus's text format. They are made from the tasks' reports when somebody asks, so the
// series of a connector go when it does.
#pragma once

#include "core/cluster/worker.hpp"

namespace graft::core {

// Tasks of other workers are left to those.
std::string metrics_text(const std::vector<ConnectorView>& connectors, bool is_ready);

}  // namespace graft::core
