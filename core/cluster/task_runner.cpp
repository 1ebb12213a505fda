#include "core/cluster/task_runner.hpp"

#include <malloc.h>

#include <thread>
#include <utility>

namespace graft::core {

TaskRunner::TaskRunner(std::shared_ptr<const ConnectorPlan> plan, int id, bool paused)
    : plan_(std::move(plan)),
      monitor_({plan_->name, id, plan_->tasks}, plan_->redactor),
      wants_pause_(paused),
      state_(paused ? State::paused : State::running) {}

void TaskRunner::start(Factory factory, List predecessors, Millis patience) {
  std::thread([self = shared_from_this(), factory = std::move(factory), predecessors = std::move(predecessors),
               patience]() mutable {
    await_end(std::exchange(predecessors, {}), patience);
    if (!self->stop_.stop_requested()) self->run(factory);
    // The task's batches are free now, but the allocator would keep them.
    malloc_trim(0);
    const std::scoped_lock lock(self->mutex_);
    self->has_ended_ = true;
    self->ended_.notify_all();
  }).detach();
}

void TaskRunner::run(const Factory& factory) {
  for (const std::string& notice : plan_->notices) monitor_.notice(notice, notice);
  std::unique_ptr<Task> task;
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (const std::exception& error) {
      fail(error);
    }
  };
  const auto publish = [&](Task* current) {
    const std::scoped_lock lock(mutex_);
    task_ = current;
  };
  attempt([&] {
    task = factory({*plan_, monitor_, system_clock()});
    publish(task.get());
    turn(*task);
  });
  publish(nullptr);
  if (task) attempt([&] { task->close(); });
}

void TaskRunner::turn(Task& task) {
  bool is_paused = false;
  while (!stop_.stop_requested()) {
    if (wants_pause_ != is_paused) {
      is_paused = !is_paused;
      task.set_paused(is_paused);
      const std::scoped_lock lock(mutex_);
      state_ = is_paused ? State::paused : State::running;
    }
    task.step(stop_.get_token());
    monitor_.tend_log();
  }
}

void TaskRunner::fail(const std::exception& cause) {
  const auto* error = dynamic_cast<const Error*>(&cause);
  if (error != nullptr && error->status() == GRAFT_CANCELLED) return;
  monitor_.log_always(Level::error, std::string("The task failed: ") + cause.what());
  const std::scoped_lock lock(mutex_);
  if (!trace_.empty()) return;
  trace_ = monitor_.clean(cause.what());
  monitor_.set_last_error(cause.what());
}

void TaskRunner::set_paused(bool paused) {
  const std::scoped_lock lock(mutex_);
  wants_pause_ = paused;
  if (!paused && state_ == State::paused) state_ = State::running;
  if (task_ != nullptr) task_->wake();
}

void TaskRunner::request_stop() {
  stop_.request_stop();
  const std::scoped_lock lock(mutex_);
  if (task_ != nullptr) task_->wake();
}

TaskStatus TaskRunner::status() const {
  const std::scoped_lock lock(mutex_);
  TaskStatus status{monitor_.id().task, state_, "", monitor_.report()};
  // Only once its offsets are committed: whoever sees the failure may look at them next.
  if (has_ended_ && !trace_.empty()) {
    status.state = State::failed;
    status.trace = trace_;
    status.report.waiting_for.clear();
  }
  return status;
}

bool TaskRunner::await_end(const List& runners, Millis patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  return std::ranges::all_of(runners, [&](const auto& runner) {
    std::unique_lock lock(runner->mutex_);
    return runner->ended_.wait_until(lock, deadline, [&] { return runner->has_ended_; });
  });
}

}  // namespace graft::core
