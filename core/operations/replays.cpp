#include "core/operations/replays.hpp"

#include <fmt/format.h>

#include <future>

#include "core/cluster/refusals.hpp"

namespace graft::core {

struct Replays::Run {
  // To its plugins it is one more task.
  explicit Run(ConnectorPlan given)
      : plan(std::move(given)), monitor({plan.name, plan.tasks, plan.tasks + 1}, plan.redactor) {
    plan.errors.tolerates = true;
  }

  bool is_over(Millis wait = {}) const { return failure.wait_for(wait) == std::future_status::ready; }

  std::string work(bool is_forced) {
    monitor.log(Level::info, "Replaying dead letters");
    try {
      replay_dead_letters({plan, monitor, system_clock()}, is_forced, totals, stop.get_token());
      monitor.log(Level::info, fmt::format("The replay of {} dead letters is over", totals.due.load()));
      return "";
    } catch (const std::exception& error) {
      const std::string cause = stop.stop_requested() ? "It was cancelled, or the connector was changed" : error.what();
      monitor.log_always(Level::error, "The replay ended early: " + cause);
      return monitor.clean(cause);
    }
  }

  ConnectorPlan plan;
  Monitor monitor;
  ReplayTotals totals;
  std::stop_source stop;
  std::promise<std::string> outcome;
  std::shared_future<std::string> failure = outcome.get_future();
};

void Replays::start(ConnectorPlan plan, bool is_forced, std::function<bool()> is_wanted) {
  const std::scoped_lock lock(mutex_);
  if (runs_.contains(plan.name) && !runs_.at(plan.name)->is_over()) {
    throw Conflict(fmt::format("The dead letters of connector {} are being replayed already", plan.name));
  }
  const auto run = std::make_shared<Run>(std::move(plan));
  runs_[run->plan.name] = run;
  // The threads share ownership, so that a plugin that hangs holds nobody up.
  std::thread([run, is_forced] { run->outcome.set_value(run->work(is_forced)); }).detach();
  std::thread([run, is_wanted = std::move(is_wanted)] {
    while (!run->is_over(Millis(200))) {
      if (!is_wanted()) run->stop.request_stop();
    }
  }).detach();
}

void Replays::write_progress(JsonWriter& json, const std::string& connector) const {
  const std::shared_ptr<Run> run = find(connector);
  // Asked first, so that the counts of one that is over are final.
  const bool is_over = run->is_over();
  const std::string failure = is_over ? run->failure.get() : "";
  TaskReport report = run->monitor.report();
  const int64_t failed_again = report.counters["dead_letters"];
  json.object([&] {
    json.key("state").value(!is_over ? "RUNNING" : failure.empty() ? "DONE" : "FAILED");
    json.key("due").value(run->totals.due.load());
    json.key("replayed").value(std::max<int64_t>(0, report.records_done - failed_again));
    json.key("failed_again").value(failed_again);
    json.key("held_back").value(run->totals.held_back.load());
    json.key("unmatched_changes").value(report.counters["unmatched_changes"]);
    json.key("repeats").value(run->totals.repeats.load());
    json.key("unskipped").value(run->totals.unskipped.load());
    json.key("unknown").value(run->totals.unknown.load());
    if (!is_over && !report.waiting_for.empty()) json.key("waiting_for").value(report.waiting_for);
    if (!failure.empty()) json.key("trace").value(failure);
  });
}

void Replays::cancel(const std::string& connector) { find(connector)->stop.request_stop(); }

void Replays::cancel_all(Millis patience) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, run] : runs_) run->stop.request_stop();
  const Millis deadline = system_clock().now() + patience;
  for (const auto& [name, run] : runs_) run->is_over(deadline - system_clock().now());
}

std::shared_ptr<Replays::Run> Replays::find(const std::string& connector) const {
  const std::scoped_lock lock(mutex_);
  const auto found = runs_.find(connector);
  if (found == runs_.end()) throw NotFound(fmt::format("This worker has had no replay for connector {}", connector));
  return found->second;
}

}  // namespace graft::core
