// What outlives a worker: connectors, and the offsets of sources.
#pragma once

#include <filesystem>
#include <memory>

#include "core/config/config.hpp"
#include "core/pipeline/source_offsets.hpp"

namespace graft::core {

// Kafka Connect's states. Its tools know no others.
enum class State : uint8_t { unassigned, running, paused, stopped, failed, restarting };

std::string_view name_of(State state);
// Running, paused or stopped, in any letter case. Throws std::invalid_argument.
State parse_target_state(std::string_view name);

struct StoredConnector {
  Config config;  // as typed, with its references unresolved
  State target = State::running;
};
using StoredConnectors = std::map<std::string, StoredConnector>;

class StateStore {
 public:
  virtual ~StateStore() = default;

  virtual StoredConnectors load_connectors() = 0;
  // These return once the change is durable.
  virtual void store_connector(const std::string& name, const StoredConnector& connector) = 0;
  virtual void remove_connector(const std::string& name) = 0;
  // They survive the connector's deletion.
  virtual std::shared_ptr<OffsetStore> offsets(const std::string& connector) = 0;
};

// For a worker that runs alone. Throws if another worker has the folder.
std::unique_ptr<StateStore> open_state_folder(const std::filesystem::path& folder);

}  // namespace graft::core
