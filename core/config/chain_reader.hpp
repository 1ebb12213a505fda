// Reads the plugins of a config: finds each by name, checks its options and lets it judge them.
#pragma once

#include "core/config/connector_plan.hpp"
#include "core/config/option_check.hpp"
#include "core/config/plugin_keys.hpp"

namespace graft::core {

enum class Direction : uint8_t { from_kafka, to_kafka };

// After a problem, what it gives is incomplete.
class ChainReader {
 public:
  ChainReader(const Registry& registry, const WorkerConfig& worker, OptionCheck& check, bool makes_instances)
      : registry_(registry),
        worker_(worker),
        worker_converters_(as_typed(worker.converters)),
        check_(check),
        makes_instances_(makes_instances) {}

  ChainPlan chain(const TypedConfig& config, Direction direction);

  // The plugin that `name` names, with the options behind `prefix`. It has not judged them yet.
  PluginConfig declared(const TypedConfig& config, uint32_t kind, const OwnedSetting* name, const std::string& prefix);
  // Makes an instance and drops it again. Gives a decoder's traits.
  uint32_t judge(const PluginConfig& config, const std::string& prefix, uint32_t role = GRAFT_ROLE_NONE);
  PluginConfig plugin(const TypedConfig& config, uint32_t kind, const OwnedSetting* name, const std::string& prefix);

  OptionCheck& check() { return check_; }

 private:
  std::vector<OwnedSetting> settings(const TypedConfig& config, const Plugin& plugin, const std::string& prefix,
                                     const std::string& named_by);
  PluginConfig converter(const TypedConfig& config, const std::string& key, uint32_t role, Direction direction);
  TransformPlan transform(const TypedConfig& config, const std::string& alias,
                          const std::map<std::string, PluginConfig>& predicates);

  const Registry& registry_;
  const WorkerConfig& worker_;
  TypedConfig worker_converters_;
  OptionCheck& check_;
  bool makes_instances_;
};

}  // namespace graft::core
