#pragma once

#include "graft/abi.h"

namespace graft::neo4j {

const graft_plugin* query_source();
const graft_plugin* query_probe();

}  // namespace graft::neo4j
