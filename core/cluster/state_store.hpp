// What outlives a worker: connectors, and the offsets of sources.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "core/config/config.hpp"
#include "core/pipeline/source_offsets.hpp"

namespace graft::core {

// Kafka Connect's states. Its tools know no others.
enum class State : uint8_t { unassigned, running, paused, stopped, failed, restarting };

std::string_view name_of(State state);
// Throws std::invalid_argument.
State parse_state(std::string_view name);
// Running, paused or stopped, in any letter case. Throws std::invalid_argument.
State parse_target_state(std::string_view name);

struct StoredConnector {
  Config config;  // as typed, with its references unresolved
  State target = State::running;
  std::string crash;  // why it is kept from running, until it is restarted or changed

  // A task starts afresh when the revision changes, or its own count of restarts.
  int64_t revision = 0;
  std::map<int, int64_t> restarts;

  // Its tasks take neighbouring slots, and workers share the slots out.
  int first_slot = 0;
  int tasks = 0;
  // How many tasks of earlier revisions may not have been fenced yet.
  int unfenced_tasks = 0;

  int64_t restarts_of(int task) const { return restarts.contains(task) ? restarts.at(task) : 0; }
  bool operator==(const StoredConnector&) const = default;
};
using StoredConnectors = std::map<std::string, StoredConnector>;

std::optional<StoredConnector> find_in(const StoredConnectors& connectors, const std::string& name);
std::shared_ptr<const StoredConnectors> replaced(StoredConnectors connectors, const std::string& name,
                                                 std::optional<StoredConnector> connector);
// The first of `count` neighbouring slots that no other connector has.
int free_slots(const StoredConnectors& connectors, const std::string& name, int count);

// Safe to use from any thread.
class StateStore {
 public:
  // Edits a connector, which is absent if there is none or none is to remain. It may be called again.
  using Change = std::function<void(std::optional<StoredConnector>&)>;

  virtual ~StateStore() = default;

  // Learns what other workers have stored, if that can be done quickly.
  virtual void catch_up() {}
  // The same pointer for as long as nothing changes.
  virtual std::shared_ptr<const StoredConnectors> connectors() const = 0;
  // No other change comes between the reading and the writing. Returns once the result is durable.
  virtual void update(const std::string& name, const Change& change) = 0;

  // They survive the connector's deletion.
  virtual std::shared_ptr<OffsetStore> offsets(const std::string& connector) = 0;
  // Of a connector that is not to run: no task that has missed that can commit any more.
  virtual void fence_sources(const std::string& /*name*/, const StoredConnector& /*connector*/) {}
};

// For a worker that runs alone. Throws if another worker has the folder.
std::unique_ptr<StateStore> open_state_folder(const std::filesystem::path& folder);

// Hands over the connectors and source offsets that `target` does not know of, once.
void move_state_folder(const std::filesystem::path& folder, StateStore& target);

}  // namespace graft::core
