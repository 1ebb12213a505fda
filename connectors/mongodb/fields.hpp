#pragma once

#include "graft/value.hpp"

namespace graft::mongodb {

// Empty unless the member is a string.
constexpr std::string_view string_at(const Value& map, std::string_view name) {
  const Value& value = get(map, name);
  return value.kind == GRAFT_STRING ? view(value) : "";
}

}  // namespace graft::mongodb
