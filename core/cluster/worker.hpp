// What can be asked of a worker. Each change is checked, stored, and then put in force. Safe to use from any thread.
#pragma once

#include "core/cluster/refusals.hpp"
#include "core/cluster/supervisor.hpp"

namespace graft::core {

class Worker {
 public:
  explicit Worker(Supervisor::Parts parts);

  // Starts the stored connectors. Until then, changes are only stored.
  void start() { supervisor_.start(); }
  // Gives whether every task ended in time.
  bool stop() { return supervisor_.stop(); }
  bool is_ready() const { return supervisor_.is_ready(); }

  std::vector<std::string> names() const;
  ConnectorView view(const std::string& name) const;
  std::vector<ConnectorView> views() const;
  // Those of its tasks that run on this worker.
  TaskRunner::List local_tasks(const std::string& name) const { return supervisor_.local_tasks(name); }
  // Of the stored config, in any state, without instances. The plan's clients are usable even if it has problems.
  Validation inspect(const std::string& name) const;
  // These are for running its plugins outside its tasks, and throw Conflict if it is quarantined.
  void refuse_if_quarantined(const std::string& name) const;
  ConnectorPlan plan_to_run(const std::string& name) const;
  // With the masks of the connector of that name undone. If that one is quarantined, no instance is made.
  Validation validate(Config config) const;

  // `leave_if_same` is for a config that comes again at every start.
  enum class Existing : uint8_t { refuse, replace, leave_if_same };
  // Gives whether it is new. A replaced connector keeps its state.
  bool put(Config config, Existing existing, State initial = State::running);
  void patch(const std::string& name, const Config& changed, const std::vector<std::string>& removed);
  void remove(const std::string& name);
  void set_target(const std::string& name, State target);
  // Gives the view in which what restarts is RESTARTING.
  ConnectorView restart(const std::string& name, bool include_tasks, bool only_failed);
  void restart_task(const std::string& name, int task);
  // Keeps it from running until it is restarted or changed.
  void quarantine(const std::string& name, const std::string& cause);

  // Throws std::invalid_argument unless it is stopped, and returns when none of its tasks can write.
  void await_stopped(const std::string& name);
  StateStore& store() { return store_; }
  Peers& peers() { return peers_; }

  TopicNames topics(const std::string& name);
  void reset_topics(const std::string& name);

 private:
  std::optional<StoredConnector> find(const std::string& name) const;
  StoredConnector require(const std::string& name) const;
  // Throws InvalidConfig. Gives the change that stores the config.
  std::function<void(StoredConnector&)> accept(const std::string& name, Config config, const Config& stored);
  void edit(const std::string& name, const std::function<void(StoredConnector&)>& change);
  void await_end(const std::string& name, Millis patience_with_others);
  void fence_if_source(const std::string& name, const StoredConnector& connector);

  const Validator& validator_;
  StateStore& store_;
  Peers& peers_;
  mutable Supervisor supervisor_;
};

}  // namespace graft::core
