// A connector as JSON members, the same in the state folder and in Kafka. Faults are std::invalid_argument.
#pragma once

#include "core/base/json.hpp"
#include "core/cluster/state_store.hpp"

namespace graft::core {

void write_connector(JsonWriter& json, const StoredConnector& connector);
StoredConnector read_connector(const rapidjson::Value& object);

std::string required_string(const rapidjson::Value& value);
// 0 if it is missing.
int64_t integer_of(const rapidjson::Value& object, const char* name);

template <class Map>
Map required_map(const rapidjson::Value& object) {
  if (!object.IsObject()) throw std::invalid_argument("a member is missing or is not an object");
  Map map;
  for (const auto& [name, value] : object.GetObject()) map.emplace(string_of(name), required_string(value));
  return map;
}

}  // namespace graft::core
