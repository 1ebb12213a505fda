// The worker's log, on standard error.
#pragma once

#include <cstdint>
#include <string_view>

namespace graft::core {

// In the order of the ABI's levels.
enum class Level : uint8_t { debug, info, warning, error };

// Of the root logger.
void set_log_level(std::string_view name);
// A connector's name serves as its logger.
void log(Level level, std::string_view message, std::string_view logger = {});

}  // namespace graft::core
