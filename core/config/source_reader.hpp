#pragma once

#include "core/config/chain_reader.hpp"

namespace graft::core {

// Reads a source connector's native keys.
SourcePlan read_source(const TypedConfig& config, const Values& common, ChainReader& reader);

}  // namespace graft::core
