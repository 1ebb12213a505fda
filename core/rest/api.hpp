// Kafka Connect's REST API: paths, bodies and status codes.
#pragma once

#include "core/cluster/worker.hpp"
#include "core/rest/router.hpp"

namespace graft::core {

struct WorkerIdentity {
  std::string id;  // host:port
  // Empty while Kafka has not answered.
  std::function<std::optional<std::string>()> kafka_cluster_id;
};

// The arguments must outlive the router.
void add_connect_routes(Router& router, Worker& worker, const Validator& validator, const WorkerConfig& config,
                        const WorkerIdentity& identity);

}  // namespace graft::core
