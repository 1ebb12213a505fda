#pragma once

#include "core/cli/command.hpp"

namespace graft::core {

// `graft run`: the worker, until a signal stops it.
Command run_command();

}  // namespace graft::core
