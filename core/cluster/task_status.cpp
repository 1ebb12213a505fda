#include "core/cluster/task_status.hpp"

#include "core/base/json.hpp"

namespace graft::core {
namespace {

void write_stage(JsonWriter& json, const StageReport& stage) {
  json.object([&] {
    json.key("stage").value(stage.stage);
    json.key("plugin").value(stage.plugin);
    json.key("in").value(stage.counts.in);
    json.key("out").value(stage.counts.out);
    json.key("errors").value(stage.counts.errors);
    json.key("retries").value(stage.counts.retries);
    json.key("seconds").value(static_cast<double>(stage.counts.nanoseconds) / 1e9);
  });
}

}  // namespace

std::string task_status_json(const TaskStatus& task, std::string_view version) {
  if (!task.published.empty()) return task.published;
  const TaskReport& report = task.report;
  JsonWriter json;
  json.object([&] {
    json.key("id").value(task.id);
    json.key("state").value(name_of(task.state));
    json.key("worker_id").value(task.worker_id);
    if (!version.empty()) json.key("version").value(version);
    if (!task.trace.empty()) json.key("trace").value(task.trace);
    if (!report.waiting_for.empty()) json.key("waiting_for").value(report.waiting_for);
    if (report.lag) json.key("lag").value(*report.lag);
    if (!report.last_error.empty()) json.key("last_error").value(report.last_error);
    json.key("notices").array(report.notices);
    json.key("counters").map(report.counters);
    json.key("records_done").value(report.records_done);
    json.key("stages").array(report.stages, [&](const StageReport& stage) { write_stage(json, stage); });
  });
  return json.text();
}

}  // namespace graft::core
