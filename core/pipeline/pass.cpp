#include "core/pipeline/pass.hpp"

#include <fmt/format.h>

namespace graft::core {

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
    if (!failure) failure = {stage, instance.plugin().name(), std::move(message)};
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
