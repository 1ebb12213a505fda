#include "core/base/log.hpp"

#include <fmt/format.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include "core/base/json.hpp"
#include "core/base/log_levels.hpp"
#include "core/base/text.hpp"

namespace graft::core {
namespace {

bool is_json = false;

spdlog::color_mode colour_mode() {
  const char* refusal = std::getenv("NO_COLOR");
  return refusal != nullptr && *refusal != '\0' ? spdlog::color_mode::never : spdlog::color_mode::automatic;
}

spdlog::logger& output() {
  // Never destroyed: a task that would not stop may still log while the process ends.
  static spdlog::logger* const instance = [] {
    auto* made = new spdlog::logger("graft", std::make_shared<spdlog::sinks::ansicolor_stderr_sink_mt>(colour_mode()));
    made->set_pattern("%Y-%m-%dT%H:%M:%S.%e%z %^%-7l%$ %v");
    made->set_level(spdlog::level::debug);
    return made;
  }();
  return *instance;
}

void write(Level level, std::string_view line) {
  output().log(static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level)), line);
}

// Without the braces, which the pattern has.
std::string json_members(std::string_view connector, std::optional<int> task, std::string_view message) {
  JsonWriter json;
  json.object([&] {
    if (!connector.empty()) json.key("connector").value(printable(connector));
    if (task) json.key("task").value(*task);
    json.key("message").value(printable(message));
  });
  const std::string object = json.text();
  return object.substr(1, object.size() - 2);
}

}  // namespace

void set_log_level(std::string_view name) { set_log_level(root_logger, {std::string(name)}); }

void log(Level level, std::string_view message, std::string_view logger) {
  if (is_logged(logger, level)) write(level, is_json ? json_members(logger, {}, message) : printable(message));
}

void log_for_task(Level level, std::string_view connector, int task, std::string_view message) {
  if (!is_logged(connector, level)) return;
  write(level, is_json ? json_members(connector, task, message)
                       : printable(fmt::format("[{}|task-{}] {}", connector, task, message)));
}

void log_as_json() {
  output().set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%e%z","level":"%l",%v})");
  is_json = true;
}

}  // namespace graft::core
