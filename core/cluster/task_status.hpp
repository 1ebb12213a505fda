// What a task says of itself, to the REST API and to other workers.
#pragma once

#include "core/cluster/state_store.hpp"
#include "core/plugin/monitor.hpp"

namespace graft::core {

struct TaskStatus {
  int id = 0;
  State state = State::unassigned;
  std::string trace;
  TaskReport report;  // empty unless the task is local
  std::string worker_id;
  bool is_local = true;
  std::string published;  // of a task that another worker runs: the JSON that it gave
};

// Kafka Connect's TaskState, with the report beside it. `version` is the connector class's, or empty.
std::string task_status_json(const TaskStatus& task, std::string_view version);

}  // namespace graft::core
