#pragma once

#include "graft/abi.h"

namespace graft::registry {

const graft_plugin* avro_converter();
const graft_plugin* json_schema_converter();
const graft_plugin* protobuf_converter();

}  // namespace graft::registry
