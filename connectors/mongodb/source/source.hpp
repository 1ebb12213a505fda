#pragma once

#include "graft/abi.h"

namespace graft::mongodb {

const graft_plugin* change_source();
const graft_plugin* change_probe();
const graft_plugin* connector_preset();

}  // namespace graft::mongodb
