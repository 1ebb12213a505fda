// What `graft plugin check` does. docs/plugins.md lists the checks.
#pragma once

#include <filesystem>
#include <optional>

#include "core/config/config.hpp"
#include "core/conformance/child.hpp"

namespace graft::core::conformance {

struct Trial {
  std::filesystem::path library;
  std::string plugin;              // empty for all
  std::optional<Config> settings;  // of one plugin, which may then reach its target
  std::chrono::seconds patience;
};

// Throws if the trial names no plugin of the library, or a key that is no option.
std::vector<Finding> check_library(const Trial& trial);

}  // namespace graft::core::conformance
