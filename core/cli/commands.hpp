#pragma once

#include "core/cli/command.hpp"

namespace graft::core {

// `graft` itself, with every command under it.
Command all_commands();

}  // namespace graft::core
