#include "core/cli/remote/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace graft::core {

Summary::Summary(const Json& status)
    : name(text_at(status, "name")),
      type(text_at(status, "type")),
      state(text_at(member_of(status, "connector"), "state")),
      cause(text_at(member_of(status, "connector"), "trace")) {
  for (const Json& task : items_of(member_of(status, "tasks"))) {
    const std::string_view task_state = text_at(task, "state");
    if (task_state == "RUNNING") ++running;
    if (task_state == "FAILED" && state != "FAILED") {
      state = task_state;
      cause = text_at(task, "trace");
    } else if (state == "RUNNING" && !text_at(task, "waiting_for").empty()) {
      state = "WAITING";
      cause = text_at(task, "waiting_for");
    }
    done[integer_at(task, "id").value_or(0)] = integer_at(task, "records_done").value_or(0);
    if (const auto own_lag = integer_at(task, "lag")) lag = lag.value_or(0) + *own_lag;
    bad_records += integer_at(member_of(task, "counters"), "bad_records").value_or(0);
  }
}

Cell Summary::state_cell() const { return {state, colour_of(state)}; }

std::string Summary::tasks_text() const { return fmt::format("{}/{}", running, done.size()); }

std::vector<Summary> summaries(const Json& reply) {
  if (!reply.IsObject()) throw std::runtime_error("The server does not answer as a worker does");
  std::vector<Summary> all;
  for (const auto& connector : reply.GetObject()) all.emplace_back(member_of(connector.value, "status"));
  std::ranges::sort(all, {}, &Summary::name);
  return all;
}

Colour colour_of(std::string_view state) {
  return state == "RUNNING" ? Colour::green : state == "FAILED" ? Colour::red : Colour::yellow;
}

std::string count_text(std::optional<int64_t> count) {
  return count ? fmt::format("{}", fmt::group_digits(*count)) : "-";
}

}  // namespace graft::core
