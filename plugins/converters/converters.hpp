#pragma once

#include "graft/abi.h"

namespace graft::converters {

const graft_plugin* json_converter();
const graft_plugin* string_converter();
const graft_plugin* byte_array_converter();
const graft_plugin* header_converter();

}  // namespace graft::converters
