// Kafka Connect's REST API: paths, bodies and status codes.
#pragma once

#include "core/cluster/worker.hpp"
#include "core/rest/http.hpp"

namespace graft::core {

struct WorkerIdentity {
  std::string id;  // host:port
  std::vector<std::string> host_names;
  bool accepts_any_host_name = false;
  // Empty while Kafka has not answered.
  std::function<std::optional<std::string>()> kafka_cluster_id;
};

class Api {
 public:
  Api(Worker& worker, const Validator& validator, WorkerIdentity identity)
      : worker_(worker), validator_(validator), identity_(std::move(identity)) {}

  Response handle(const Request& request) const;

 private:
  Response route(const Request& request) const;

  Response root(const Request& request) const;
  Response health(const Request& request) const;
  Response list(const Request& request) const;
  Response create(const Request& request) const;
  Response get(const Request& request) const;
  Response remove(const Request& request) const;
  Response get_config(const Request& request) const;
  Response put_config(const Request& request) const;
  Response status(const Request& request) const;
  Response set_target(const Request& request) const;
  Response restart(const Request& request) const;
  Response task_status(const Request& request) const;
  Response restart_task(const Request& request) const;
  Response plugins(const Request& request) const;
  Response validate(const Request& request) const;

  Response put(const Request& request, Config config, Worker::Existing existing, State initial) const;

  Worker& worker_;
  const Validator& validator_;
  WorkerIdentity identity_;
};

}  // namespace graft::core
