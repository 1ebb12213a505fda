// What every command starts from: the files that it was given, and the plugins.
#pragma once

#include <fmt/format.h>

#include "core/config/documents.hpp"
#include "core/config/worker_config.hpp"
#include "core/plugin/registry.hpp"

namespace graft::core {

struct ConnectorFile {
  std::filesystem::path path;
  ConfigDocument document;
};

struct Files {
  WorkerConfig worker;
  std::vector<ConnectorFile> connectors;
};

// Rethrows a fault with the name of the file that holds it.
auto in_file(const std::filesystem::path& path, const auto& action) {
  try {
    return action();
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("{}: {}", path.string(), error.what()));
  }
}

// The first may be a worker file.
Files read_files(const std::vector<std::string>& paths);

void load_libraries(Registry& registry, const WorkerConfig& config);
// Also checks the worker's keys that the plugins declare, and throws InvalidWorkerConfig.
void load_plugins(Registry& registry, const WorkerConfig& config);

}  // namespace graft::core
