#include "core/cli/commands.hpp"

#include "core/cli/check_commands.hpp"
#include "core/cli/completion.hpp"
#include "core/cli/plugin_commands.hpp"
#include "core/cli/plugin_kit.hpp"
#include "core/cli/remote/commands.hpp"
#include "core/cli/run.hpp"
#include "core/cli/sample_commands.hpp"
#include "core/cli/verify.hpp"

namespace graft::core {

Command all_commands() {
  Command graft{.name = "graft",
                .summary = "Keeps graph databases in step with Kafka, from Kafka Connect's configs.",
                .examples = {"graft run worker.properties users-sink.json", "graft apply users-sink.yaml && graft top",
                             "graft tap --help"}};
  // In the order of the help.
  std::vector<Command>& commands = graft.subcommands;
  commands.push_back(run_command());
  commands.insert(commands.end(), {apply_command(), list_command(), status_command()});
  std::ranges::move(control_commands(), std::back_inserter(commands));
  commands.insert(commands.end(), {offsets_command(), top_command(), tap_command(), dlq_command()});

  commands.push_back(plugins_command());
  commands.push_back(init_command());
  commands.push_back(lint_command());
  commands.push_back(preview_command());
  commands.push_back(test_command());
  commands.push_back(doctor_command());
  commands.push_back(verify_command());

  commands.push_back(plugin_command());
  commands.push_back(completion_command());
  return graft;
}

}  // namespace graft::core
