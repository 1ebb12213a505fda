#include "core/base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

spdlog::logger& logger() {
  // Never destroyed: a task that would not stop may still log while the process ends.
  static spdlog::logger* const instance = [] {
    auto* made = new spdlog::logger("graft", std::make_shared<spdlog::sinks::ansicolor_stderr_sink_mt>());
    made->set_pattern("%Y-%m-%dT%H:%M:%S.%e%z %^%-7l%$ %v");
    return made;
  }();
  return *instance;
}

}  // namespace

void set_log_level(std::string_view name) { logger().set_level(spdlog::level::from_str(std::string(name))); }

void log(Level level, std::string_view message) {
  const auto severity = static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level));
  if (logger().should_log(severity)) logger().log(severity, printable(message));
}

}  // namespace graft::core
