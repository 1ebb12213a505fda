// From a connector's config to its plan, or to everything that is wrong with it.
#pragma once

#include "core/config/connector_plan.hpp"
#include "core/config/secrets.hpp"
#include "core/config/worker_config.hpp"

namespace graft::core {

struct ConnectorClass {
  std::string name;
  std::string version;
  bool is_source = false;
  const Plugin* preset = nullptr;
};

struct Validation {
  std::optional<ConnectorClass> connector_class;
  std::vector<Problem> problems;
  // Of the keys that a user of this class can type.
  std::vector<Definition> definitions;
  // Usable only without problems.
  ConnectorPlan plan;
  // The plan's notices name them too.
  std::vector<std::string> ignored_keys;
};

// Whether plugins get to judge their settings, which takes an instance of each. A plan that is made without lacks what
// only an instance knows, such as a decoder's order, and so is not fit to run.
enum class Trial : uint8_t { instances, none };

class Validator {
 public:
  Validator(const Registry& registry, const WorkerConfig& worker)
      : registry_(registry), worker_(worker), secrets_(registry, worker.providers, worker.masks_secrets) {}

  Validation validate(const Config& config, Trial trial = Trial::instances) const;

  std::vector<ConnectorClass> classes() const;
  std::optional<ConnectorClass> find_class(std::string_view name) const;
  const Secrets& secrets() const { return secrets_; }
  const Registry& registry() const { return registry_; }

 private:
  void read_plan(const Config& config, Trial trial, OptionCheck& check, Validation& validation) const;
  void complain_of_class(const Config& config, OptionCheck& check) const;
  Config client_config(const Config& inherited, const Values& common, const std::string& prefix,
                       OptionCheck& check) const;

  const Registry& registry_;
  const WorkerConfig& worker_;
  Secrets secrets_;
};

}  // namespace graft::core
