#include "core/pipeline/backoff.hpp"

#include <random>

namespace graft::core {

bool Backoff::is_patient() const {
  const Millis timeout = context_.plan.errors.retry_timeout;
  const Millis now = context_.clock.now();
  return timeout < Millis(0) || now - flaky_since_.value_or(now) < timeout;
}

bool Backoff::may_pass(const Error& error) const {
  return error.status() == GRAFT_RETRY || error.status() == GRAFT_FENCED || error.status() == GRAFT_TOO_LARGE ||
         (error.status() == GRAFT_FLAKY && is_patient());
}

Millis Backoff::failed(const Error& cause) {
  const Millis now = context_.clock.now();
  if (cause.status() != GRAFT_RETRY && !flaky_since_) flaky_since_ = now;
  context_.monitor.count("retries");
  if (stage_) context_.monitor.count(*stage_, {.retries = 1});
  context_.monitor.set_last_error(cause.what());
  // One failure is a deadlock or a stale connection, and no wait worth a warning.
  if (++failures_ > 1) context_.monitor.set_waiting(waiter_, cause.what());

  constexpr Millis shortest(10);
  const Millis longest = std::max(shortest, context_.plan.errors.longest_delay);
  const Millis full = std::min(longest, shortest * (int64_t{1} << std::min(failures_, 30)));
  // Jitter parts two tasks that deadlock with each other.
  std::minstd_rand random(now.count() + context_.monitor.id().task);
  return Millis(std::uniform_int_distribution<int64_t>(full.count() / 2, full.count())(random));
}

void Backoff::wait_after(const Error& cause, const std::stop_token& stop) {
  context_.clock.sleep(failed(cause), stop);
  if (stop.stop_requested()) throw cancelled();
}

void Backoff::reset() {
  if (failures_ > 1) context_.monitor.set_waiting(waiter_, "");
  failures_ = 0;
  flaky_since_.reset();
}

}  // namespace graft::core
