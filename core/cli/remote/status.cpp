// `graft list` and `graft status`.
#include <fmt/format.h>

#include <iostream>

#include "core/base/text.hpp"
#include "core/cli/remote/commands.hpp"
#include "core/cli/remote/summary.hpp"

namespace graft::core {
namespace {

Exit list(const Arguments& arguments) {
  const rapidjson::Document reply = WorkerClient(arguments).get(all_statuses);
  std::vector<std::vector<Cell>> rows;
  for (const Summary& each : summaries(reply)) {
    const std::string cause = each.cause.size() > 100 ? each.cause.substr(0, 100) + "…" : each.cause;
    rows.push_back({{each.name}, {each.type}, each.state_cell(), {each.tasks_text()}, {count_text(each.lag)}, {cause}});
  }
  if (arguments.has("--json")) {
    print_json(json_text(reply));
  } else if (rows.empty()) {
    std::cout << "There are no connectors. `graft apply <file>` creates one.\n";
  } else {
    std::cout << table({"NAME", "TYPE", "STATE", ">TASKS", ">LAG", "CAUSE"}, rows);
  }
  return Exit::success;
}

void print_field(std::string_view name, std::string_view text, Colour colour = Colour::plain) {
  if (!text.empty()) std::cout << fmt::format("  {:<12} {}\n", name, paint(colour, text));
}

void print_stages(const Json& task) {
  std::vector<std::vector<Cell>> rows;
  for (const Json& stage : items_of(member_of(task, "stages"))) {
    const std::string_view plugin = text_at(stage, "plugin");
    rows.push_back({{""}, {std::string(text_at(stage, "stage"))}, {std::string(plugin.substr(plugin.rfind('.') + 1))}});
    for (const char* count : {"in", "out", "errors", "retries"})
      rows.back().push_back({count_text(integer_at(stage, count))});
    const Json& seconds = member_of(stage, "seconds");
    rows.back().push_back({fmt::format("{:.3f}", seconds.IsNumber() ? seconds.GetDouble() : 0.0)});
  }
  if (!rows.empty())
    std::cout << table({"", "STAGE", "PLUGIN", ">IN", ">OUT", ">ERRORS", ">RETRIES", ">SECONDS"}, rows);
}

void print_task(const Json& task) {
  const std::string_view state = text_at(task, "state");
  std::cout << fmt::format("\nTask {}: {} on {}\n", integer_at(task, "id").value_or(0), paint(colour_of(state), state),
                           printable(text_at(task, "worker_id")));
  print_field("cause", text_at(task, "trace"), Colour::red);
  print_field("waiting for", text_at(task, "waiting_for"), Colour::yellow);
  const std::string_view last_error = text_at(task, "last_error");
  if (last_error != text_at(task, "trace") && last_error != text_at(task, "waiting_for"))
    print_field("last error", last_error);
  for (const Json& notice : items_of(member_of(task, "notices"))) {
    if (notice.IsString()) print_field("notice", string_of(notice), Colour::yellow);
  }
  if (const auto lag = integer_at(task, "lag")) print_field("lag", count_text(lag));
  if (const Json& counters = member_of(task, "counters"); counters.IsObject()) {
    std::string line;
    for (const auto& [name, count] : counters.GetObject()) {
      if (count.IsInt64())
        line += fmt::format("{}{} {}", line.empty() ? "" : "; ", string_of(name), count_text(count.GetInt64()));
    }
    print_field("counters", line);
  }
  print_stages(task);
}

Exit status(const Arguments& arguments) {
  const rapidjson::Document reply =
      WorkerClient(arguments).get(connector_path(arguments.text("connector")) + "/status");
  const Summary summary(reply);
  if (arguments.has("--json")) {
    print_json(json_text(reply));
  } else {
    std::cout << fmt::format("{} ({}): {}\n", paint(Colour::bold, summary.name), printable(summary.type),
                             paint(colour_of(summary.state), summary.state));
    const std::string_view trace = trim(text_at(member_of(reply, "connector"), "trace"));
    if (!trace.empty()) std::cout << printable_lines(trace) << '\n';
    for (const Json& task : items_of(member_of(reply, "tasks"))) print_task(task);
  }
  return summary.state == "FAILED" ? Exit::fault : Exit::success;
}

}  // namespace

Command list_command() {
  return against_worker({.name = "list",
                         .summary = "List a worker's connectors",
                         .examples = {"graft list", "graft list --url https://graft.example.org:8443 --json"},
                         .run = list});
}

Command status_command() {
  return against_worker({.name = "status",
                         .summary = "Show a connector's tasks, their stages and what holds them up",
                         .details = "Exits with 1 if the connector or one of its tasks has failed.",
                         .examples = {"graft status users"},
                         .parameters = {connector_parameter()},
                         .run = status});
}

}  // namespace graft::core
