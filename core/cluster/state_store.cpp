#include "core/cluster/state_store.hpp"

#include <fmt/format.h>

#include <array>
#include <stdexcept>

#include "core/base/text.hpp"

namespace graft::core {

namespace {

constexpr std::array<std::string_view, 6> names{"UNASSIGNED", "RUNNING", "PAUSED", "STOPPED", "FAILED", "RESTARTING"};

}  // namespace

std::string_view name_of(State state) { return names.at(static_cast<size_t>(state)); }

State parse_state(std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw std::invalid_argument(fmt::format("there is no state \"{}\"", name));
  return static_cast<State>(found - names.begin());
}

State parse_target_state(std::string_view name) {
  for (const State state : {State::running, State::paused, State::stopped}) {
    if (lower(trim(name)) == lower(name_of(state))) return state;
  }
  throw std::invalid_argument(fmt::format("the state \"{}\" is not RUNNING, PAUSED or STOPPED", name));
}

std::optional<StoredConnector> find_in(const StoredConnectors& connectors, const std::string& name) {
  const auto found = connectors.find(name);
  return found == connectors.end() ? std::nullopt : std::optional(found->second);
}

std::shared_ptr<const StoredConnectors> replaced(StoredConnectors connectors, const std::string& name,
                                                 std::optional<StoredConnector> connector) {
  connectors.erase(name);
  if (connector) connectors.emplace(name, std::move(*connector));
  return std::make_shared<const StoredConnectors>(std::move(connectors));
}

int free_slots(const StoredConnectors& connectors, const std::string& name, int count) {
  std::multimap<int, int> taken;
  for (const auto& [other, connector] : connectors) {
    if (other != name) taken.emplace(connector.first_slot, connector.first_slot + connector.tasks);
  }
  int first = 0;
  for (const auto& [start, end] : taken) {
    if (start < first + count) first = std::max(first, end);
  }
  return first;
}

}  // namespace graft::core
