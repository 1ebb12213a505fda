// The keys that the host itself reads in a connector's config.
#pragma once

#include <graft/options.hpp>

namespace graft::core {

inline constexpr const char* native_sink_class = "GraftSink";
inline constexpr const char* native_source_class = "GraftSource";

// Those of every sink, or of every source, whatever its class.
Options connector_options(bool is_source);

// Those that `topic.<name>.` may override.
Options chain_options();

}  // namespace graft::core
