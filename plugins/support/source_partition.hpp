#pragma once

#include <algorithm>

#include "json.hpp"

namespace graft {

// Whether a source's stored partition is `own`, in whatever order its members are.
inline bool is_same_partition(const Value& stored, const Value& own) {
  return std::ranges::all_of(
      members(own), [&](const Member& each) { return to_json(get(stored, view(each.name))) == to_json(each.value); });
}

}  // namespace graft
