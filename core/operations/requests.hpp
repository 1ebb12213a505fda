// What these paths read from a request.
#pragma once

#include "core/cluster/worker.hpp"
#include "core/rest/router.hpp"

namespace graft::core {

std::string query_text(const Request& request, const std::string& name);
// Throws std::invalid_argument unless it is absent or from `least` to `most`.
std::optional<int64_t> query_integer(const Request& request, const std::string& name, int64_t least, int64_t most);

// Of the connector in the path. Throws NotFound or InvalidConfig.
ConnectorPlan plan_in(const Request& request, const Worker& worker);

}  // namespace graft::core
