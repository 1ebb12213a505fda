#include "core/pipeline/pass.hpp"

#include <fmt/format.h>

namespace graft::core {

std::string_view label_of(Stage stage) {
  constexpr std::array labels{"key_converter", "value_converter", "header_converter", "transform", "decoder",
                              "sink",          "producer"};
  return labels.at(static_cast<size_t>(stage));
}

void Pass::measure(StageId stage, size_t inputs, const std::function<std::optional<size_t>()>& work) {
  const Stopwatch watch;
  const int64_t failed_before = failure_count_;
  try {
    const std::optional<size_t> outputs = work();
    const int64_t errors = failure_count_ - failed_before;
    if (counts_.empty()) counts_.reserve(8);
    counts_.emplace_back(stage, StageCounts{.in = static_cast<int64_t>(inputs),
                                            .out = static_cast<int64_t>(outputs.value_or(inputs - errors)),
                                            .errors = errors,
                                            .nanoseconds = watch.nanoseconds()});
  } catch (const Error& error) {
    const bool is_retried = error.status() == GRAFT_RETRY || error.status() == GRAFT_FLAKY;
    if (is_retried && monitor_ != nullptr) monitor_->count(stage, {.retries = 1, .nanoseconds = watch.nanoseconds()});
    throw;
  }
}

void Pass::finish() {
  for (const auto& [stage, counts] : counts_) monitor_->count(stage, counts);
  for (uint32_t origin = 0; origin < sampler_.count(); ++origin) {
    if (const Failure* failure = failure_of(origin)) {
      sampler_.take_refusal(origin, fmt::format("{} {}", label_of(failure->stage), failure->plugin), failure->message);
    }
  }
  sampler_.publish();
}

void Pass::run(Stage stage, const Instance& instance, std::span<const uint32_t> origins, const Invoke& invoke) {
  if (!origins.empty()) run_part(stage, instance, origins, 0, origins.size(), invoke);
}

void Pass::run_part(Stage stage, const Instance& instance, std::span<const uint32_t> origins, size_t first,
                    size_t count, const Invoke& invoke) {
  CallFrame call(arena_, stop_);
  try {
    invoke(call, first, count);
  } catch (const Error& error) {
    const graft_status status = error.status();
    if (status != GRAFT_BAD_RECORD && status != GRAFT_FLAKY && status != GRAFT_TOO_LARGE) {
      throw Error(status == GRAFT_FENCED ? GRAFT_FATAL : status,
                  fmt::format("{}: {}", instance.plugin().name(), error.what()));
    }
    if (count > 1) {
      run_part(stage, instance, origins, first, count / 2, invoke);
      run_part(stage, instance, origins, first + (count / 2), count - (count / 2), invoke);
      return;
    }
    call.rejections = {{0, status, error.what()}};
  }
  for (auto& [index, status, message] : call.rejections) {
    require_input(instance, index, 0, count);
    if (status != GRAFT_BAD_RECORD && is_patient_)
      throw flaky(fmt::format("{}: {}", instance.plugin().name(), message));
    failures_.resize(origin_count_);
    std::optional<Failure>& failure = failures_[origins[first + index]];
    if (failure) continue;
    failure = {stage, instance.plugin().name(), std::move(message)};
    ++failure_count_;
  }
}

void Flow::clear() {
  records.clear();
  origins.clear();
}

void Flow::drop_failed(const Pass& pass) {
  size_t kept = 0;
  for (size_t index = 0; index < records.size(); ++index) {
    if (pass.failure_of(origins[index]) != nullptr) continue;
    if (kept != index) {
      records[kept] = records[index];
      origins[kept] = origins[index];
    }
    ++kept;
  }
  records.resize(kept);
  origins.resize(kept);
}

void require_input(const Instance& instance, size_t index, size_t previous, size_t count) {
  if (index < previous || index >= count) {
    throw fatal(fmt::format("the plugin {} named input {} of {}, which is out of range or out of order",
                            instance.plugin().name(), index, count));
  }
}

}  // namespace graft::core
