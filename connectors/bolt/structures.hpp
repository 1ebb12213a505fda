// The meaning of Bolt's structures: temporals, points and graph elements.
#pragma once

#include <string_view>

#include "graft/arena.hpp"
#include "graft/error.hpp"

namespace graft::bolt {

Value structure_value(uint8_t tag, std::span<const Value> fields, Arena arena);

Error malformed(std::string_view what);

}  // namespace graft::bolt
