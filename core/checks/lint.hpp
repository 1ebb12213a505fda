// Finds what is wrong in worker and connector files, and where.
#pragma once

#include <functional>

#include "core/config/worker_config.hpp"
#include "core/plugin/registry.hpp"

namespace graft::core::checks {

struct LintFinding {
  std::string file;
  int line = 1;  // of the key, or of the key that calls for a missing one
  int column = 1;
  bool is_error = true;  // otherwise a worker would run it all the same
  std::string key;
  std::string message;
  std::string fix;
};

using LoadPlugins = std::function<void(Registry&, const WorkerConfig&)>;

// A connector file is checked with the last worker file before it. Throws if a file cannot be read.
std::vector<LintFinding> lint(const std::vector<std::string>& paths, const LoadPlugins& load_plugins);

}  // namespace graft::core::checks
