#pragma once

#include "graft/abi.h"

namespace graft::mongodb {

const graft_plugin* document_decoder();

}  // namespace graft::mongodb
