// The commands that talk to a worker.
#pragma once

#include "core/cli/command.hpp"

namespace graft::core {

Command apply_command();
Command list_command();
Command status_command();
// pause, resume, stop, restart and delete
std::vector<Command> control_commands();
Command offsets_command();
Command top_command();
Command tap_command();
Command dlq_command();

}  // namespace graft::core
