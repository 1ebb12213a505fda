// A graph change as a line for people.
#pragma once

#include <graft/change.hpp>
#include <string>

namespace graft::core {

// Such as: merge (:Person {"id": 1}) set {"name": "Neo"}
std::string change_text(const Change& change);

}  // namespace graft::core
