// The worker's log, on standard error.
#pragma once

#include <cstdint>
#include <string_view>

namespace graft::core {

// In the order of the ABI's levels.
enum class Level : uint8_t { debug, info, warning, error };

void set_log_level(std::string_view name);
void log(Level level, std::string_view message);

}  // namespace graft::core
