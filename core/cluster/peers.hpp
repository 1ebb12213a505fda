// What workers tell each other that need not last: who runs what, and how it goes. Safe to use from any thread.
#pragma once

#include "core/base/log_levels.hpp"
#include "core/cluster/task_status.hpp"

namespace graft::core {

// The tasks that a worker runs.
struct Share {
  int slots = 1;
  std::set<int> owned{0};
  // While it is not, `owned` is the last that was known, and another worker may be about to take over.
  bool is_settled = true;

  bool covers(const StoredConnector& connector, int task) const {
    return owned.contains((connector.first_slot + task) % slots);
  }
};

// One life of a task.
struct Incarnation {
  std::string connector;
  int task = 0;
  int64_t revision = 0;
  int64_t restarts = 0;

  bool operator==(const Incarnation&) const = default;
};

struct Bulletin {
  Incarnation of;
  TaskStatus status;
  std::string version;
};

class Peers {
 public:
  virtual ~Peers() = default;

  // `on_change` follows each change of the share. The others wait for it to return.
  virtual void join(std::function<void()> /*on_change*/) {}
  virtual void leave() {}
  virtual Share share() const { return {}; }

  // `all` gives every task of this worker, and is called only if somebody listens.
  virtual void publish(const std::function<std::vector<Bulletin>()>& /*all*/) {}
  virtual std::optional<TaskStatus> status_of(const Incarnation& /*task*/) const { return std::nullopt; }
  // Whether another worker last said that it runs a task of the connector.
  virtual bool runs_elsewhere(const std::string& /*connector*/) const { return false; }

  // The topics that a connector has used.
  virtual void add_topics(const std::string& connector, const TopicNames& topics) = 0;
  virtual TopicNames topics(const std::string& connector) = 0;
  virtual void forget_topics(const std::string& connector) = 0;

  virtual void announce_log_level(const std::string& /*logger*/, const LogLevel& /*level*/) {}
};

class NoPeers final : public Peers {
 public:
  void add_topics(const std::string& connector, const TopicNames& topics) override {
    const std::scoped_lock lock(mutex_);
    topics_[connector].insert(topics.begin(), topics.end());
  }

  TopicNames topics(const std::string& connector) override {
    const std::scoped_lock lock(mutex_);
    return topics_.contains(connector) ? topics_.at(connector) : TopicNames();
  }

  void forget_topics(const std::string& connector) override {
    const std::scoped_lock lock(mutex_);
    topics_.erase(connector);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, TopicNames> topics_;
};

}  // namespace graft::core
