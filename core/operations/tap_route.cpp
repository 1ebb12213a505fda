// No request waits for records: each keeps the taps open a little longer, and takes what they have gathered.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/text.hpp"
#include "core/operations/requests.hpp"
#include "core/operations/routes.hpp"

namespace graft::core {
namespace {

using Taken = std::pair<int, Sample>;  // by which task

std::vector<std::string> stages_of(const ConnectorPlan& plan) {
  std::vector<std::string> stages{"raw"};
  const auto add_transforms = [&](const ChainPlan& chain) {
    for (const TransformPlan& step : chain.transforms) {
      const std::string stage = printable("transform." + step.alias);
      if (!std::ranges::contains(stages, stage)) stages.push_back(stage);
    }
  };
  if (const auto* source = std::get_if<SourcePlan>(&plan.flow)) add_transforms(source->chain);
  stages.emplace_back("converted");
  if (const auto* sink = std::get_if<SinkPlan>(&plan.flow)) {
    for (const auto& [name, topic] : sink->topics) add_transforms(topic.chain);
    if (std::ranges::any_of(sink->topics, [](const auto& topic) { return topic.second.decoder.has_value(); })) {
      stages.emplace_back("changes");
    }
  }
  stages.emplace_back("error");
  return stages;
}

bool is_same_stage(std::string_view typed, std::string_view stage) { return lower(typed) == lower(stage); }

std::vector<std::string> notices_about(const ConnectorView& connector) {
  std::vector<std::string> notices;
  if (connector.tasks.empty())
    notices.push_back(fmt::format("The connector is {}, and has no task.", name_of(connector.state)));
  for (const TaskStatus& task : connector.tasks) {
    if (task.state != State::running) {
      notices.push_back(fmt::format("Task {} is {}, so no records pass.", task.id, name_of(task.state)));
    } else if (!task.report.tap) {
      notices.push_back(
          fmt::format("Task {} runs on the worker {}. Ask that worker for its records.", task.id, task.worker_id));
    }
  }
  return notices;
}

void write_sample(JsonWriter& json, const Taken& taken) {
  const Sample& sample = taken.second;
  json.object([&] {
    json.key("task").value(taken.first);
    json.key("stage").value(printable(sample.stage));
    json.key("topic").value(sample.topic);
    if (sample.partition >= 0) json.key("partition").value(sample.partition);
    if (sample.offset >= 0) json.key("offset").value(sample.offset);
    for (const auto& [name, part] : sample.parts) json.key(name).value(part);
    if (sample.stage == "changes") json.key("changes").array(sample.changes);
  });
}

Response tap(const Request& request, const Worker& worker) {
  const ConnectorView connector = worker.view(name_in(request));
  const std::string stage = query_text(request, "stage");
  const std::optional<int64_t> after = query_integer(request, "after", 0, INT64_MAX);
  const int64_t limit = query_integer(request, "limit", 1, 1000).value_or(1000);
  const std::vector<std::string> stages = after ? std::vector<std::string>() : stages_of(plan_in(request, worker));
  if (!after && !stage.empty() && std::ranges::none_of(stages, std::bind_front(is_same_stage, stage))) {
    throw HttpError(400, fmt::format("Connector {} has no stage \"{}\". It has {}.", connector.name, stage,
                                     fmt::join(stages, ", ")));
  }

  int64_t next = Tap::latest_number();
  std::vector<Taken> taken;
  for (const TaskStatus& task : connector.tasks) {
    if (!task.report.tap) continue;
    for (Sample& sample : task.report.tap->read(after.value_or(0), next, system_clock().now())) {
      // A refusal explains why a record is missing from the stage that was asked for.
      if (stage.empty() || is_same_stage(stage, sample.stage) || sample.stage == "error")
        taken.emplace_back(task.id, std::move(sample));
    }
  }
  std::ranges::sort(taken, {}, [](const Taken& each) { return each.second.number; });
  if (std::ssize(taken) > limit) {
    taken.resize(limit);
    next = taken.back().second.number;
  }
  return json_reply(200, [&](JsonWriter& json) {
    json.object([&] {
      if (!after) json.key("stages").array(stages);
      json.key("samples").array(taken, [&](const Taken& each) { write_sample(json, each); });
      json.key("next").value(next);
      json.key("notices").array(notices_about(connector));
    });
  });
}

}  // namespace

void add_tap_route(Router& router, const Worker& worker) {
  router.add("GET", "/connectors/{name}/tap", [&](const Request& request) { return tap(request, worker); });
}

}  // namespace graft::core
