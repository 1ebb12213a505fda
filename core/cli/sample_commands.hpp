// The commands that take sample records.
#pragma once

#include "core/cli/command.hpp"

namespace graft::core {

Command preview_command();
Command test_command();

}  // namespace graft::core
