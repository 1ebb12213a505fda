// How much each logger says. They are `root` and the connectors; one without a level follows the name before its last
// dot, and in the end `root`.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/base/log.hpp"

namespace graft::core {

inline constexpr std::string_view root_logger = "root";

struct LogLevel {
  std::string name = "INFO";             // as Log4j spells it
  std::optional<int64_t> last_modified;  // in milliseconds since 1970
};

// Takes Log4j's names and `warning`, in any letter case. Throws std::invalid_argument.
std::string log_level_name(std::string_view typed);

// Also sets the loggers under it. Throws std::invalid_argument.
void set_log_level(std::string_view logger, const LogLevel& level);
// Those that have a level of their own.
std::map<std::string, LogLevel, std::less<>> log_levels();
LogLevel log_level_of(std::string_view logger);
bool is_logged(std::string_view logger, Level level);

inline bool is_under(std::string_view logger, std::string_view parent) {
  return parent == root_logger || logger == parent || (logger.starts_with(parent) && logger[parent.size()] == '.');
}

}  // namespace graft::core
