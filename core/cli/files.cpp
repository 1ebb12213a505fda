#include "core/cli/files.hpp"

#include <fmt/ranges.h>

#include "core/base/log.hpp"
#include "core/config/plugin_keys.hpp"

namespace graft::core {

Files read_files(const std::vector<std::string>& paths) {
  Files files;
  for (const std::string& path : paths) {
    ConfigDocument document = read_config_file(path);
    const bool is_connector = document.is_wrapped || document.config.contains("connector.class");
    if (is_connector || &path != &paths.front()) {
      document.config.try_emplace("name", std::filesystem::path(path).stem());
      files.connectors.push_back({path, std::move(document)});
    } else {
      files.worker = in_file(path, [&] { return WorkerConfig(document.config); });
    }
  }
  return files;
}

void load_libraries(Registry& registry, const WorkerConfig& config) {
  std::vector<std::filesystem::path> places{bundled_plugin_folder()};
  places.insert(places.end(), config.plugin_path.begin(), config.plugin_path.end());
  for (const auto& place : places) {
    for (const std::string& failure : registry.load(place)) log(Level::error, failure);
  }
}

void load_plugins(Registry& registry, const WorkerConfig& config) {
  load_libraries(registry, config);
  if (const std::vector<std::string> unknown = check_plugin_keys(config, registry); !unknown.empty()) {
    log(Level::warning, fmt::format("No loaded plugin has these worker keys: {}", fmt::join(unknown, ", ")));
  }
}

}  // namespace graft::core
