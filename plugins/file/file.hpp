#pragma once

#include "graft/abi.h"

namespace graft::file {

const graft_plugin* file_source();
const graft_plugin* file_sink();
const graft_plugin* source_preset();
const graft_plugin* sink_preset();

}  // namespace graft::file
