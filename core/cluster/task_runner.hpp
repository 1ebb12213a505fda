// A task on a thread of its own, started again after a failure that may pass.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>

#include "core/cluster/task_status.hpp"
#include "core/pipeline/backoff.hpp"
#include "core/pipeline/task.hpp"

namespace graft::core {

// The thread shares ownership, so a task that hangs can be left behind.
class TaskRunner : public std::enable_shared_from_this<TaskRunner> {
 public:
  using Factory = std::function<std::unique_ptr<Task>(const TaskContext&, std::stop_token)>;
  using List = std::vector<std::shared_ptr<TaskRunner>>;

  TaskRunner(std::shared_ptr<const ConnectorPlan> plan, int id, bool paused);

  // The task begins when its predecessors have ended, or have had `patience` to.
  void start(Factory factory, List predecessors, Millis patience);
  void set_paused(bool paused);
  void request_stop();
  TaskStatus status() const;
  const ConnectorPlan& plan() const { return *plan_; }
  Monitor& monitor() { return monitor_; }
  bool has_ended() const;
  // It did not stop in time, and nobody waits for it again.
  bool is_left_behind() const { return is_left_behind_; }

  // Gives whether all of them ended in time.
  static bool await_end(const List& runners, Millis patience);

 private:
  void supervise(const Factory& factory);
  void run(const Factory& factory);
  void turn(Task& task);
  void fail(const std::exception& cause);
  // Of those under way. The mutex must be held.
  Millis longest_call() const;

  std::shared_ptr<const ConnectorPlan> plan_;
  Monitor monitor_;
  std::stop_source stop_;
  std::atomic<bool> wants_pause_;
  std::atomic<bool> is_left_behind_ = false;
  std::atomic<Millis> turned_at_{};

  mutable std::mutex mutex_;
  std::condition_variable ended_;
  Task* task_ = nullptr;
  State state_;
  std::string trace_;
  bool may_pass_ = false;
  bool has_ended_ = false;
};

}  // namespace graft::core
