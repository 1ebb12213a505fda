// The attempts at one piece of work: how long to pause, and what the task's status says meanwhile.
#pragma once

#include <graft/error.hpp>

#include "core/config/connector_plan.hpp"
#include "core/plugin/monitor.hpp"

namespace graft::core {

// What every part of a task shares.
struct TaskContext {
  const ConnectorPlan& plan;
  Monitor& monitor;
  Clock& clock;
};

class Backoff {
 public:
  // Its failed attempts count as retries of the stage, if there is one.
  Backoff(const TaskContext& context, Waiter waiter, std::optional<StageId> stage = {})
      : context_(context), waiter_(waiter), stage_(stage) {}
  Backoff(const Backoff&) = delete;
  ~Backoff() { reset(); }

  // Whether errors.retry.timeout leaves time to try a flaky record again.
  bool is_patient() const;

  // Notes a failed attempt, and gives the pause before the next.
  Millis failed(const Error& cause);
  // Also takes the pause. Throws GRAFT_CANCELLED if stopped.
  void wait_after(const Error& cause, const std::stop_token& stop);
  void reset();

  // For work that holds no record, where whatever cannot pass is fatal.
  bool may_pass(const Error& error) const;

  template <class Attempt>
  auto persist(const std::stop_token& stop, Attempt&& attempt) {
    for (;;) {
      try {
        return attempt();
      } catch (const Error& error) {
        if (!may_pass(error)) throw;
        wait_after(error, stop);
      }
    }
  }

 private:
  TaskContext context_;
  Waiter waiter_;
  std::optional<StageId> stage_;
  int failures_ = 0;
  std::optional<Millis> flaky_since_;
};

}  // namespace graft::core
