#include "core/cluster/stored_json.hpp"

#include "core/base/text.hpp"

namespace graft::core {

std::string required_string(const rapidjson::Value& value) {
  if (!value.IsString()) throw std::invalid_argument("a member is missing or is not text");
  return std::string(string_of(value));
}

int64_t integer_of(const rapidjson::Value& object, const char* name) {
  const rapidjson::Value& value = member_of(object, name);
  return value.IsInt64() ? value.GetInt64() : 0;
}

void write_connector(JsonWriter& json, const StoredConnector& connector) {
  json.key("state").value(name_of(connector.target));
  json.key("config").map(connector.config);
  if (!connector.crash.empty()) json.key("crash").value(connector.crash);
  json.key("revision").value(connector.revision);
  json.key("restarts").object([&] {
    for (const auto& [task, count] : connector.restarts) json.key(std::to_string(task)).value(count);
  });
  json.key("first_slot").value(connector.first_slot);
  json.key("tasks").value(connector.tasks);
  json.key("unfenced_tasks").value(connector.unfenced_tasks);
}

StoredConnector read_connector(const rapidjson::Value& object) {
  StoredConnector connector{required_map<Config>(member_of(object, "config")),
                            parse_target_state(required_string(member_of(object, "state")))};
  if (const auto& crash = member_of(object, "crash"); !crash.IsNull()) connector.crash = required_string(crash);
  connector.revision = integer_of(object, "revision");
  if (const auto& restarts = member_of(object, "restarts"); restarts.IsObject()) {
    for (const auto& entry : restarts.GetObject()) {
      const auto task = static_cast<int>(parse_integer(string_of(entry.name)).value_or(0));
      connector.restarts[task] = integer_of(restarts, entry.name.GetString());
    }
  }
  connector.first_slot = static_cast<int>(integer_of(object, "first_slot"));
  connector.tasks = std::max(1, static_cast<int>(integer_of(object, "tasks")));
  connector.unfenced_tasks = static_cast<int>(integer_of(object, "unfenced_tasks"));
  return connector;
}

}  // namespace graft::core
