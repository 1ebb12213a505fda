// The replays of dead letters that this worker has been asked for, one at a time for each connector.
#pragma once

#include "core/base/json.hpp"
#include "core/operations/replay.hpp"

namespace graft::core {

class Replays {
 public:
  // It is stopped once `is_wanted` gives false. Throws Conflict while the connector's last one runs.
  void start(ConnectorPlan plan, bool is_forced, std::function<bool()> is_wanted);
  // These two throw NotFound if there has been none.
  void write_progress(JsonWriter& json, const std::string& connector) const;
  void cancel(const std::string& connector);
  // Waits for them, up to `patience`.
  void cancel_all(Millis patience);

 private:
  struct Run;

  std::shared_ptr<Run> find(const std::string& connector) const;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Run>> runs_;
};

}  // namespace graft::core
