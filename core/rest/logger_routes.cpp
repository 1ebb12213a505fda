#include "core/rest/logger_routes.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

auto all_loggers(const Worker& worker) {
  auto loggers = log_levels();
  for (const std::string& name : worker.names()) loggers.emplace(name, log_level_of(name));
  return loggers;
}

void write_level(JsonWriter& json, const LogLevel& level) {
  json.object([&] {
    json.key("level").value(level.name);
    json.key("last_modified");
    level.last_modified ? json.value(*level.last_modified) : json.null();
  });
}

Response list(Worker& worker, const Request& /*request*/) {
  return json_reply(200, [&](JsonWriter& json) {
    json.object([&] {
      for (const auto& [name, level] : all_loggers(worker)) write_level(json.key(name), level);
    });
  });
}

std::string logger_in(const Request& request) {
  const std::string& name = request.path.at(2);
  if (name != printable(name)) throw std::invalid_argument("a logger's name is text without control characters");
  return lower(name) == root_logger ? std::string(root_logger) : name;
}

Response get(Worker& worker, const Request& request) {
  const auto loggers = all_loggers(worker);
  const auto found = loggers.find(logger_in(request));
  if (found == loggers.end()) throw NotFound(fmt::format("Logger {} not found.", request.path.at(2)));
  return json_reply(200, [&](JsonWriter& json) { write_level(json, found->second); });
}

LogLevel level_in(const Request& request) {
  const rapidjson::Document body = parse_json(request.body);
  const rapidjson::Value& level = member_of(body, "level");
  if (!level.IsString()) throw HttpError(400, "Desired 'level' parameter was not specified in request.");
  try {
    return {log_level_name(string_of(level)), system_clock().since_1970().count()};
  } catch (const std::invalid_argument& error) {
    throw NotFound(error.what());
  }
}

Response set(Worker& worker, const Request& request) {
  const std::string logger = logger_in(request);
  const LogLevel level = level_in(request);
  set_log_level(logger, level);
  if (const auto scope = request.query.find("scope");
      scope != request.query.end() && lower(scope->second) == "cluster") {
    worker.peers().announce_log_level(logger, level);
    return {204};
  }
  std::vector<std::string> changed;
  for (const auto& [name, own] : all_loggers(worker)) {
    if (is_under(name, logger)) changed.push_back(name);
  }
  return json_reply(200, [&](JsonWriter& json) { json.array(changed); });
}

}  // namespace

void add_logger_routes(Router& router, Worker& worker) {
  router.add("GET", "/admin/loggers", std::bind_front(list, std::ref(worker)));
  router.add("GET", "/admin/loggers/{logger}", std::bind_front(get, std::ref(worker)));
  router.add("PUT", "/admin/loggers/{logger}", std::bind_front(set, std::ref(worker)));
}

}  // namespace graft::core
