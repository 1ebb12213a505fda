#include "core/plugin/registry.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>
#include <span>
#include <stdexcept>

namespace graft::core {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> libraries_in(const fs::path& place) {
  if (fs::is_regular_file(place)) return {place};
  std::vector<fs::path> files;
  const auto options = fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator entry(place, options), end; entry != end; ++entry) {
    if (entry.depth() == 1) entry.disable_recursion_pending();
    if (entry->path().extension() == ".so") files.push_back(entry->path());
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::vector<std::string> Registry::load(const fs::path& place) {
  std::vector<std::string> failures;
  try {
    for (const fs::path& file : libraries_in(place)) {
      try {
        load_library(fs::canonical(file));
      } catch (const std::exception& error) {
        failures.push_back(fmt::format("The plugin library {} was not loaded: {}", file.string(), error.what()));
      }
    }
  } catch (const fs::filesystem_error& error) {
    failures.push_back(fmt::format("The plugin folder {} cannot be read: {}", place.string(), error.code().message()));
  }
  return failures;
}

void Registry::load_library(const fs::path& file) {
  if (std::ranges::contains(loaded_, file)) return;
  loaded_.push_back(file);
  // Binding now finds a missing symbol here, not in mid-stream. Unloading could leave threads in unmapped code.
  namespace mode = boost::dll::load_mode;
  const boost::dll::shared_library library(file, mode::rtld_now | mode::rtld_local | mode::type(RTLD_NODELETE));
  constexpr const char* entry = "graft_plugin_entry";
  if (!library.has(entry)) throw std::invalid_argument("it does not export graft_plugin_entry");
  const graft_library* declared = library.get<decltype(graft_plugin_entry)>(entry)();
  if (declared == nullptr) throw std::invalid_argument("its graft_plugin_entry gave null");
  add(*declared);
}

void Registry::add(const graft_library& library) {
  if (library.abi_major != GRAFT_ABI_MAJOR || library.abi_minor > GRAFT_ABI_MINOR) {
    throw std::invalid_argument(
        fmt::format("it was built for plugin ABI {}.{}, and this worker has {}.{}. Rebuild it with this worker's SDK",
                    library.abi_major, library.abi_minor, GRAFT_ABI_MAJOR, GRAFT_ABI_MINOR));
  }
  std::vector<Plugin> added;
  for (const graft_plugin* declared : std::span(library.plugins, library.plugin_count)) {
    if (declared == nullptr) throw std::invalid_argument("its list of plugins holds a null");
    const Plugin& plugin = added.emplace_back(*declared);
    if (std::ranges::contains(names(plugin.declaration.kind), plugin.name())) {
      throw std::invalid_argument(
          fmt::format("the {} \"{}\" is loaded already", kind_name(plugin.declaration.kind), plugin.name()));
    }
  }
  std::ranges::move(added, std::back_inserter(plugins_));
}

const Plugin* Registry::find(uint32_t kind, std::string_view name) const {
  std::vector<const Plugin*> aliased;
  for (const Plugin& plugin : plugins_) {
    if (plugin.declaration.kind != kind) continue;
    if (plugin.name() == name) return &plugin;
    if (std::ranges::contains(plugin.aliases(), name)) aliased.push_back(&plugin);
  }
  return aliased.size() == 1 ? aliased.front() : nullptr;
}

std::vector<std::string> Registry::names(uint32_t kind) const {
  std::vector<std::string> found;
  for (const Plugin& plugin : plugins_) {
    if (plugin.declaration.kind == kind) found.emplace_back(plugin.name());
  }
  return found;
}

fs::path bundled_plugin_folder() {
  return boost::dll::program_location().parent_path().parent_path() / "lib" / "graft" / "plugins";
}

}  // namespace graft::core
