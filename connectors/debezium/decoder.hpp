#pragma once

#include "graft/abi.h"

namespace graft::debezium {

const graft_plugin* row_decoder();

}  // namespace graft::debezium
