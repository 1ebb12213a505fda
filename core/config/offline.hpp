// Validation away from the worker, where references may have no values and secrets are not at hand.
#pragma once

#include "core/config/validation.hpp"

namespace graft::core {

// Its default, its first choice, or what its doc offers after "such as"; or nothing.
std::string example_of(const graft_option& option);

struct OfflineValidation : Validation {
  std::vector<Problem> unresolved;
  // Plugins that need a key which the worker's file lacks.
  std::vector<Problem> needs_of_worker;
};

// `providers` resolves what it can. A reference that is left and a mask are no problems: where their
// own text will not do, an example takes its place. The plan is then no use for connecting.
OfflineValidation validate_offline(const Registry& registry, const WorkerConfig& worker, const Providers& providers,
                                   const Config& config);

}  // namespace graft::core
