// Why a worker does not do what it is asked.
#pragma once

#include <stdexcept>

#include "core/plugin/call_frame.hpp"

namespace graft::core {

struct NotFound : std::runtime_error {
  using std::runtime_error::runtime_error;
};
// The name is taken, or another request changed the connector first.
struct Conflict : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct InvalidConfig : std::runtime_error {
  explicit InvalidConfig(const std::vector<Problem>& problems);
};

}  // namespace graft::core
