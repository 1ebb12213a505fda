#include "core/pipeline/source_offsets.hpp"

#include <cmath>
#include <graft/error.hpp>

#include "core/base/json.hpp"

namespace graft::core {
namespace {

void write_scalar(JsonWriter& json, const Value& value) {
  if (value.kind == GRAFT_NULL) {
    json.null();
  } else if (value.kind == GRAFT_BOOL) {
    json.value(value.as.integer != 0);
  } else if (value.kind == GRAFT_INT) {
    json.value(value.as.integer);
  } else if (value.kind == GRAFT_FLOAT && std::isfinite(value.as.real)) {
    json.value(value.as.real);
  } else if (value.kind == GRAFT_STRING) {
    json.value(view(value));
  } else {
    throw fatal("a source offset may hold only null, booleans, finite numbers and strings");
  }
}

Value read_scalar(Arena arena, const rapidjson::Value& json) {
  if (json.IsBool()) return make_bool(json.GetBool());
  if (json.IsInt64()) return make_int(json.GetInt64());
  if (json.IsNumber()) return make_float(json.GetDouble());
  return json.IsString() ? make_string(arena.copy(string_of(json))) : null_value;
}

Value read_map(Arena arena, const rapidjson::Value& object) {
  std::vector<Member> read;
  for (const auto& [name, value] : object.GetObject()) {
    read.push_back(member(arena.copy(string_of(name)), read_scalar(arena, value)));
  }
  return make_map(arena.copy(read));
}

}  // namespace

std::string offset_to_json(const Value& map) {
  if (map.kind != GRAFT_MAP && !is_null(map)) throw fatal("a source's partition and offset must be maps");
  std::map<std::string_view, Value> sorted;
  for (const Member& member : members(map)) sorted[view(member.name)] = member.value;
  JsonWriter json;
  json.object([&] {
    for (const auto& [name, value] : sorted) write_scalar(json.key(name), value);
  });
  return json.text();
}

Value offset_from_json(Arena arena, std::string_view json) {
  const rapidjson::Document document = parse_json(json);
  if (!document.IsObject()) throw fatal("a stored source offset is not a JSON object");
  return read_map(arena, document);
}

std::string canonical_offset(const rapidjson::Value& map) {
  const auto is_nested = [](const auto& entry) { return entry.value.IsObject() || entry.value.IsArray(); };
  if (!map.IsObject() || std::any_of(map.MemberBegin(), map.MemberEnd(), is_nested)) {
    throw std::invalid_argument("a source's partition and offset are objects of null, booleans, numbers and strings");
  }
  ArenaStorage storage;
  return offset_to_json(read_map(storage.arena(), map));
}

}  // namespace graft::core
