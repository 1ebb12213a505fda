// Keeps this worker's tasks as the stored connectors and its share of them say. Safe to use from any thread.
#pragma once

#include <thread>

#include "core/cluster/config_check.hpp"
#include "core/cluster/peers.hpp"
#include "core/cluster/task_runner.hpp"

namespace graft::core {

struct ConnectorView {
  std::string name;
  Config config;  // masked
  std::optional<ConnectorClass> connector_class;
  State state = State::unassigned;
  std::string trace;
  std::vector<TaskStatus> tasks;
};

class Supervisor {
 public:
  // Called on the task's thread.
  using TaskFactory = std::function<std::unique_ptr<Task>(const TaskContext&, int64_t revision, std::stop_token)>;

  struct Parts {
    const Validator& validator;
    StateStore& store;
    Peers& peers;
    TaskFactory make_task;
    std::string worker_id;
    Millis stop_timeout;
  };

  explicit Supervisor(Parts parts);

  void start();
  // Gives whether every task ended in time.
  bool stop();
  bool is_ready() const;

  // Spares a revision that is about to be stored a second check.
  void offer(const std::string& name, int64_t revision, ConfigCheck check);
  // Returns once what is stored of the connector is in force here, unless a plugin hangs.
  void apply(const std::string& name);
  // Waits for the connector's tasks that were told to stop.
  void await_retired(const std::string& name);
  // Tells the peers which topics the tasks have used.
  void pass_on_topics();

  std::optional<ConnectorView> view(const std::string& name);
  std::vector<ConnectorView> views();
  TaskRunner::List local_tasks(const std::string& name) const;

 private:
  struct Running {
    Incarnation id;
    std::shared_ptr<TaskRunner> runner;
  };
  struct Connector {
    std::optional<StoredConnector> stored;
    std::optional<ConnectorClass> connector_class;
    std::optional<ConfigCheck> check;           // while its plan is being made
    std::shared_ptr<const ConnectorPlan> plan;  // null if the config is not valid, or is not to run
    std::string trace;
    std::map<int, Running> tasks;
  };
  struct Offer {
    int64_t revision = 0;
    ConfigCheck check;
  };
  // Shared with checks, which may outlive the supervisor.
  struct Alarm {
    std::mutex mutex;
    std::condition_variable_any rang;
    bool is_set = false;
    void ring();
  };

  void tend(const std::stop_token& stop);
  void on_share_changed();
  // These need the mutex.
  void reconcile();
  void adopt(const std::string& name, Connector& connector, const StoredConnector& stored);
  std::optional<ConfigCheck> take_offer(const std::string& name, int64_t revision);
  void finish_check(const std::string& name, Connector& connector);
  void steer(const std::string& name, Connector& connector, const Share& share);
  Running launch(const Incarnation& id, const Connector& connector);
  void retire(const Running& task);
  TaskRunner::List retired(const std::function<bool(const std::string& name, const TaskRunner&)>& is_wanted) const;
  ConnectorView view_of(const std::string& name, const Connector& connector) const;
  TaskStatus status_of(const Running& task) const;

  std::vector<Bulletin> bulletins() const;

  const Parts parts_;
  const std::shared_ptr<Alarm> alarm_ = std::make_shared<Alarm>();

  mutable std::mutex mutex_;
  bool is_running_ = false;
  std::shared_ptr<const StoredConnectors> adopted_;
  std::map<std::string, Connector> connectors_;
  std::map<std::string, Offer> offers_;
  // Tasks that were told to stop. Their successors wait for them, so that a source never runs twice.
  std::vector<Running> retired_;
  std::jthread thread_;
};

}  // namespace graft::core
