// The keys of a worker's file that plugins declare, which can be checked only once those are loaded.
#pragma once

#include "core/config/worker_config.hpp"
#include "core/plugin/registry.hpp"

namespace graft::core {

inline constexpr std::string_view plugin_key_prefix = "plugins.";

// Whether only the worker's file may set it.
inline bool is_workers(const graft_option& option) {
  return std::string_view(option.name).starts_with(plugin_key_prefix);
}

// Gives those that no loaded plugin declares. Throws InvalidWorkerConfig for a slip or a wrong value.
std::vector<std::string> check_plugin_keys(const WorkerConfig& worker, const Registry& registry);

}  // namespace graft::core
