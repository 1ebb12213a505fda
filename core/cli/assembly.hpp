// Where a worker keeps its state, and how its tasks reach Kafka: alone with a folder, or with others.
#pragma once

#include "core/cluster/worker.hpp"
#include "core/distributed/topic_store.hpp"

namespace graft::core {

class Assembly {
 public:
  // With others, it waits until Kafka answers.
  Assembly(const WorkerConfig& config, const Validator& validator);

  // It must outlive the worker.
  Supervisor::Parts parts(std::string worker_id);
  // Keeps the connector that crashed the last process from running, and watches for the next crash.
  void guard_against_crashes(Worker& worker) const;
  std::string state_place() const;

 private:
  std::unique_ptr<Task> make_source_task(const TaskContext& context, int64_t revision, const std::stop_token& stop);

  const WorkerConfig& config_;
  const Validator& validator_;
  std::optional<Storage> storage_;
  std::unique_ptr<StateStore> store_;
  TopicStore* topic_store_ = nullptr;
  std::unique_ptr<Peers> peers_;
};

}  // namespace graft::core
