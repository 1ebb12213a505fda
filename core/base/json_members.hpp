// Reading JSON that others wrote. A member that is missing or of another type reads as nothing.
#pragma once

#include <optional>
#include <span>

#include "core/base/json.hpp"

namespace graft::core {

inline std::string_view text_at(const rapidjson::Value& object, const char* name) {
  const rapidjson::Value& member = member_of(object, name);
  return member.IsString() ? string_of(member) : "";
}

inline std::optional<int64_t> integer_at(const rapidjson::Value& object, const char* name) {
  const rapidjson::Value& member = member_of(object, name);
  return member.IsInt64() ? std::optional(member.GetInt64()) : std::nullopt;
}

inline std::span<const rapidjson::Value> items_of(const rapidjson::Value& array) {
  return array.IsArray() ? std::span(array.Begin(), array.End()) : std::span<const rapidjson::Value>();
}

}  // namespace graft::core
