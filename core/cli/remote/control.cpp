// The commands that change what state connectors are in.
#include <fmt/format.h>

#include <iostream>

#include "core/base/clock.hpp"
#include "core/base/text.hpp"
#include "core/cli/remote/commands.hpp"
#include "core/cli/remote/summary.hpp"
#include "core/config/config.hpp"

namespace graft::core {
namespace {

// `path` is the connector's.
using Action = std::function<void(WorkerClient& worker, const std::string& path, const Arguments& arguments)>;

// The worker only promises a pause, and a script that goes on to the database needs it to have happened.
void pause(WorkerClient& worker, const std::string& path, const Arguments& /*arguments*/) {
  worker.call("PUT", path + "/pause");
  const Millis deadline = system_clock().now() + Millis(60'000);
  while (Summary(worker.get(path + "/status")).running > 0) {
    if (system_clock().now() > deadline)
      throw CommandError(Exit::fault, "A task has not paused after a minute. It will once it can.");
    system_clock().sleep(Millis(100), {});
  }
}

void restart(WorkerClient& worker, const std::string& path, const Arguments& arguments) {
  if (arguments.has("--task") && arguments.has("--only-failed"))
    throw std::runtime_error("Give --task or --only-failed, not both");
  worker.call("POST", arguments.has("--task") ? fmt::format("{}/tasks/{}/restart", path, arguments.number("--task"))
                                              : fmt::format("{}/restart?includeTasks=true&onlyFailed={}", path,
                                                            arguments.has("--only-failed")));
}

Action request(const char* method, const char* ending) {
  return [=](WorkerClient& worker, const std::string& path, const Arguments& /*arguments*/) {
    worker.call(method, path + ending);
  };
}

Command control(Command command, const std::string& result, const Action& action) {
  command.examples.insert(command.examples.begin(), fmt::format("graft {} users", command.name));
  command.parameters.insert(command.parameters.begin(), connector_parameter(Takes::texts));
  command.run = [=](const Arguments& arguments) {
    WorkerClient worker(arguments);
    // A slip in one name changes nothing.
    for (const std::string& name : arguments.texts("connector")) worker.get(connector_path(name));
    for (const std::string& name : arguments.texts("connector")) {
      action(worker, connector_path(name), arguments);
      if (arguments.has("--json")) {
        JsonWriter json;
        json.map(Config{{"name", printable(trim(name))}, {"result", result}});
        print_json(json.text());
      } else {
        std::cout << fmt::format("{}: {}\n", printable(trim(name)), result);
      }
    }
    return Exit::success;
  };
  return against_worker(std::move(command));
}

}  // namespace

std::vector<Command> control_commands() {
  return {
      control({"pause", "Pause connectors", "Returns once their tasks write no more. Those stay in their groups."},
              "paused", pause),
      control({"resume", "Resume paused or stopped connectors"}, "resumed", request("PUT", "/resume")),
      control({"stop", "Stop connectors, so that their offsets can be changed"}, "stopped", request("PUT", "/stop")),
      control({.name = "restart",
               .summary = "Restart connectors and their tasks",
               .examples = {"graft restart users orders --only-failed", "graft restart users --task 0"},
               .parameters = {{"--only-failed", "Leave what has not failed", Takes::nothing},
                              {"--task", "Only this task", Takes::number}}},
              "restarted", restart),
      control({"delete", "Delete connectors",
               "Their offsets stay, so a new connector of the same name goes on from there."},
              "deleted", request("DELETE", ""))};
}

}  // namespace graft::core
