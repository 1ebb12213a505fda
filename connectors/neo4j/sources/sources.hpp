#pragma once

#include "graft/abi.h"

namespace graft::neo4j {

const graft_plugin* cdc_source();
const graft_plugin* cdc_probe();
const graft_plugin* outbox_source();
const graft_plugin* outbox_probe();
const graft_plugin* outbox_inspector();

}  // namespace graft::neo4j
