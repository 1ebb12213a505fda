#pragma once

#include "graft/abi.h"

namespace graft::neo4j {

const graft_plugin* cud_decoder();
const graft_plugin* pattern_decoder();
const graft_plugin* pattern_probe();
const graft_plugin* change_event_decoder();

}  // namespace graft::neo4j
