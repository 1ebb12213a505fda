#pragma once

#include "graft/abi.h"

namespace graft::neo4j {

const graft_plugin* query_source();

}  // namespace graft::neo4j
