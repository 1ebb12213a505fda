#include "core/base/log_levels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <stdexcept>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

struct KnownLevel {
  std::string_view name;
  int least;  // of the Level that is logged
};
constexpr std::array<KnownLevel, 8> known{
    {{"ALL", 0}, {"TRACE", 0}, {"DEBUG", 0}, {"INFO", 1}, {"WARN", 2}, {"ERROR", 3}, {"FATAL", 4}, {"OFF", 4}}};
constexpr size_t most_loggers = 10'000;

struct Levels {
  std::mutex mutex;
  std::map<std::string, LogLevel, std::less<>> by_logger{{std::string(root_logger), {}}};
};

// Never destroyed: a task that would not stop may still log while the process ends.
Levels& levels() {
  static auto* const instance = new Levels;
  return *instance;
}

}  // namespace

std::string log_level_name(std::string_view typed) {
  const std::string wanted = lower(typed) == "warning" ? "warn" : lower(typed);
  for (const KnownLevel& level : known) {
    if (lower(level.name) == wanted) return std::string(level.name);
  }
  throw std::invalid_argument(fmt::format("invalid log level '{}'.", typed));
}

void set_log_level(std::string_view logger, const LogLevel& level) {
  const LogLevel checked{log_level_name(level.name), level.last_modified};
  const std::scoped_lock lock(levels().mutex);
  auto& all = levels().by_logger;
  if (all.size() >= most_loggers && !all.contains(logger)) {
    throw std::invalid_argument(fmt::format("at most {} loggers can have a level", most_loggers));
  }
  all.try_emplace(std::string(logger));
  for (auto& [name, own] : all) {
    if (is_under(name, logger)) own = checked;
  }
}

std::map<std::string, LogLevel, std::less<>> log_levels() {
  const std::scoped_lock lock(levels().mutex);
  return levels().by_logger;
}

LogLevel log_level_of(std::string_view logger) {
  const std::scoped_lock lock(levels().mutex);
  const auto& all = levels().by_logger;
  while (!all.contains(logger)) logger = logger.contains('.') ? logger.substr(0, logger.rfind('.')) : root_logger;
  return all.find(logger)->second;
}

bool is_logged(std::string_view logger, Level level) {
  return static_cast<int>(level) >= std::ranges::find(known, log_level_of(logger).name, &KnownLevel::name)->least;
}

}  // namespace graft::core
