#include "core/cluster/task_runner.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <thread>
#include <utility>

#include "core/base/crashes.hpp"

namespace graft::core {
namespace {

constexpr Millis first_pause(500);
constexpr Millis longest_pause = std::chrono::minutes(1);
constexpr std::chrono::seconds longest_turn(30);

// A wrong setting or a bad record stays what it is. An outage, a full disk or a rival for the task may not.
bool may_pass(const std::exception& cause) {
  if (const auto* error = dynamic_cast<const Error*>(&cause)) {
    return error->status() == GRAFT_RETRY || error->status() == GRAFT_FLAKY || error->status() == GRAFT_FENCED;
  }
  return dynamic_cast<const std::system_error*>(&cause) != nullptr ||
         dynamic_cast<const std::bad_alloc*>(&cause) != nullptr;
}

}  // namespace

TaskRunner::TaskRunner(std::shared_ptr<const ConnectorPlan> plan, int id, bool paused)
    : plan_(std::move(plan)),
      monitor_({plan_->name, id, plan_->tasks}, plan_->redactor),
      wants_pause_(paused),
      state_(paused ? State::paused : State::running) {}

void TaskRunner::start(Factory factory, List predecessors, Millis patience) {
  std::thread([self = shared_from_this(), factory = std::move(factory), predecessors = std::move(predecessors),
               patience]() mutable {
    work_for(self->plan_->name);
    await_end(std::exchange(predecessors, {}), patience);
    self->supervise(factory);
    // The task's batches are free now, but the allocator would keep them.
    malloc_trim(0);
    const std::scoped_lock lock(self->mutex_);
    self->has_ended_ = true;
    self->ended_.notify_all();
  }).detach();
}

void TaskRunner::supervise(const Factory& factory) {
  for (const std::string& notice : plan_->notices) monitor_.notice(notice, notice);
  for (Millis pause = first_pause; !stop_.stop_requested(); pause = std::min(pause * 2, longest_pause)) {
    const Millis began = system_clock().now();
    run(factory);
    if (system_clock().now() - began > longest_pause) pause = first_pause;
    std::unique_lock lock(mutex_);
    if (trace_.empty() || !may_pass_ || stop_.stop_requested()) return;
    state_ = State::restarting;
    lock.unlock();
    monitor_.count("restarts");
    monitor_.log(Level::info, fmt::format("Starting again in {} ms", pause.count()));
    system_clock().sleep(pause, stop_.get_token());
    for (const Waiter waiter : {Waiter::kafka, Waiter::output, Waiter::chain, Waiter::dead_letters, Waiter::order}) {
      monitor_.set_waiting(waiter, "");
    }
    lock.lock();
    trace_.clear();
    state_ = wants_pause_ ? State::paused : State::running;
  }
}

void TaskRunner::run(const Factory& factory) {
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
    task = factory({*plan_, monitor_, system_clock()}, stop_.get_token());
    publish(task.get());
    turn(*task);
  });
  publish(nullptr);
  turned_at_ = Millis(0);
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
    turned_at_ = system_clock().now();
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
  may_pass_ = may_pass(cause);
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
    // Nothing measures it any more, and the last figure would say that all is well.
    status.report.lag.reset();
  } else if (state_ == State::restarting) {
    status.trace = trace_;
  } else if (status.report.waiting_for.empty() && longest_call() > longest_turn) {
    status.report.waiting_for = fmt::format("A plugin has not returned for over {} s", longest_turn.count());
  }
  return status;
}

Millis TaskRunner::longest_call() const {
  const Millis since = turned_at_;
  return std::max(since == Millis(0) ? since : system_clock().now() - since,
                  task_ != nullptr ? task_->background_call_time() : Millis(0));
}

bool TaskRunner::has_ended() const {
  const std::scoped_lock lock(mutex_);
  return has_ended_;
}

bool TaskRunner::await_end(const List& runners, Millis patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  bool have_ended = true;
  for (const auto& runner : runners) {
    std::unique_lock lock(runner->mutex_);
    if (runner->ended_.wait_until(lock, deadline, [&] { return runner->has_ended_; })) continue;
    runner->is_left_behind_ = true;
    if (runner->task_ != nullptr) runner->task_->disown();
    have_ended = false;
  }
  return have_ended;
}

}  // namespace graft::core
