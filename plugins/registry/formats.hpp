#pragma once

#include "graft/abi.h"

namespace graft::registry {

const graft_plugin* avro_converter();
const graft_plugin* avro_probe();
const graft_plugin* json_schema_converter();
const graft_plugin* json_schema_probe();
const graft_plugin* protobuf_converter();
const graft_plugin* protobuf_probe();

}  // namespace graft::registry
