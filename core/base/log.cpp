#include "core/base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include "core/base/log_levels.hpp"
#include "core/base/text.hpp"

namespace graft::core {
namespace {

spdlog::logger& output() {
  // Never destroyed: a task that would not stop may still log while the process ends.
  static spdlog::logger* const instance = [] {
    auto* made = new spdlog::logger("graft", std::make_shared<spdlog::sinks::ansicolor_stderr_sink_mt>());
    made->set_pattern("%Y-%m-%dT%H:%M:%S.%e%z %^%-7l%$ %v");
    made->set_level(spdlog::level::debug);
    return made;
  }();
  return *instance;
}

}  // namespace

void set_log_level(std::string_view name) { set_log_level(root_logger, {std::string(name)}); }

void log(Level level, std::string_view message, std::string_view logger) {
  const auto severity = static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level));
  if (is_logged(logger, level)) output().log(severity, printable(message));
}

}  // namespace graft::core
