// The commands that show what plugins declare.
#pragma once

#include "core/cli/command.hpp"

namespace graft::core {

Command plugins_command();
Command init_command();

}  // namespace graft::core
