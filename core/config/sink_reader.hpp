#pragma once

#include "core/config/chain_reader.hpp"

namespace graft::core {

// Reads a sink connector's native keys, once for each topic that overrides some.
SinkPlan read_sink(const TypedConfig& config, const Values& common, ChainReader& reader);

}  // namespace graft::core
