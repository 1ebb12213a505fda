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
void log_for_task(Level level, std::string_view connector, int task, std::string_view message);

// To be called before other threads log.
void log_as_json();

}  // namespace graft::core
