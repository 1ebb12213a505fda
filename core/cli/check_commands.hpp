// The commands that check config files.
#pragma once

#include "core/cli/command.hpp"

namespace graft::core {

Command lint_command();
Command doctor_command();

}  // namespace graft::core
