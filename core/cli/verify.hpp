#pragma once

#include "core/cli/command.hpp"

namespace graft::core {

Command verify_command();

}  // namespace graft::core
