#pragma once

#include <algorithm>

#include "graft/error.hpp"
#include "json.hpp"

namespace graft {

// Whether a source's stored partition is `own`, in whatever order its members are.
inline bool is_same_partition(const Value& stored, const Value& own) {
  return std::ranges::all_of(
      members(own), [&](const Member& each) { return to_json(get(stored, view(each.name))) == to_json(each.value); });
}

// For a source that would otherwise start now, and so skip all that has happened since that offset.
inline Error foreign_offset(std::string_view of_what) {
  return fatal("the connector's stored offset is " + std::string(of_what) +
               ", and starting now would skip what has happened since. Undo the change to the config, name another "
               "start, or reset the connector's offsets to start now");
}

}  // namespace graft
