#pragma once

#include "core/cli/command.hpp"

namespace graft::core {

// `graft plugin new` and `graft plugin check`.
Command plugin_command();

}  // namespace graft::core
