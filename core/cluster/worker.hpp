// The connectors of a worker, and the running of their tasks. Safe to use from any thread.
#pragma once

#include "core/cluster/refusals.hpp"
#include "core/cluster/task_runner.hpp"
#include "core/config/validation.hpp"

namespace graft::core {

struct ConnectorView {
  std::string name;
  Config config;  // masked
  std::optional<ConnectorClass> connector_class;
  State state = State::unassigned;
  std::string trace;
  std::vector<TaskStatus> tasks;
};

class Worker {
 public:
  using TaskFactory = std::function<std::unique_ptr<Task>(const TaskContext&, std::shared_ptr<OffsetStore>)>;

  Worker(const Validator& validator, std::unique_ptr<StateStore> store, TaskFactory make_task, Millis stop_timeout);

  // Starts the stored connectors. Until then, changes are only stored.
  void start();
  // Gives whether every task ended in time.
  bool stop();

  bool is_ready() const { return true; }
  std::vector<std::string> names() const;
  ConnectorView view(const std::string& name) const;
  std::vector<ConnectorView> views() const;
  // With the masks of the connector of that name undone.
  Validation validate(Config config) const;

  enum class Existing : uint8_t { refuse, replace };
  // Gives whether it is new. A replaced connector keeps its state.
  bool put(Config config, Existing existing, State initial = State::running);
  void remove(const std::string& name);
  void set_target(const std::string& name, State target);
  // Gives the view in which what restarts is RESTARTING.
  ConnectorView restart(const std::string& name, bool include_tasks, bool only_failed);
  void restart_task(const std::string& name, int task);

 private:
  struct Connector {
    StoredConnector stored;
    std::optional<ConnectorClass> connector_class;
    std::shared_ptr<const ConnectorPlan> plan;  // null if the config is not valid, or not running
    std::string trace;
    TaskRunner::List tasks;
  };

  Validation unmask_and_validate(Config& config) const;
  Connector& find(const std::string& name);
  const Connector& find(const std::string& name) const;
  ConnectorView view_of(const std::string& name, const Connector& connector) const;
  void launch(const std::string& name, Connector& connector, Validation validation);
  void relaunch_task(const std::string& name, Connector& connector, int task);
  std::shared_ptr<TaskRunner> start_task(const std::string& name, const Connector& connector, int task);
  void retire(const std::string& name, const TaskRunner::List& tasks);
  void await_retired(const std::string& name, std::unique_lock<std::mutex> lock);

  const Validator& validator_;
  std::unique_ptr<StateStore> store_;
  TaskFactory make_task_;
  Millis stop_timeout_;

  mutable std::mutex mutex_;
  bool is_started_ = false;
  std::map<std::string, Connector> connectors_;
  // Tasks that were told to stop, by connector. Their successors wait for them, so that a source never runs twice.
  std::multimap<std::string, std::weak_ptr<TaskRunner>> retired_;
};

}  // namespace graft::core
