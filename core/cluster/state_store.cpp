#include "core/cluster/state_store.hpp"

#include <fmt/format.h>

#include <array>
#include <stdexcept>

#include "core/base/text.hpp"

namespace graft::core {

std::string_view name_of(State state) {
  constexpr std::array<std::string_view, 6> names{"UNASSIGNED", "RUNNING", "PAUSED", "STOPPED", "FAILED", "RESTARTING"};
  return names.at(static_cast<size_t>(state));
}

State parse_target_state(std::string_view name) {
  for (const State state : {State::running, State::paused, State::stopped}) {
    if (lower(trim(name)) == lower(name_of(state))) return state;
  }
  throw std::invalid_argument(fmt::format("the state \"{}\" is not RUNNING, PAUSED or STOPPED", name));
}

}  // namespace graft::core
