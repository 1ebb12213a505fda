#pragma once

#include "graft/abi.h"

namespace graft::memory {

const graft_plugin* memory_sink();

}  // namespace graft::memory
