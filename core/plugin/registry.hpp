// Finds plugin libraries, loads them, and looks their plugins up by name.
#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "core/plugin/plugin.hpp"

namespace graft::core {

class Registry {
 public:
  // Loads a library, or those in a folder and in its immediate subfolders. Gives a message for each that failed.
  std::vector<std::string> load(const std::filesystem::path& place);

  // All of a library's plugins or, with std::invalid_argument, none.
  void add(const graft_library& library);

  // Null if no plugin, or more than one, answers to the name.
  const Plugin* find(uint32_t kind, std::string_view name) const;

  std::vector<std::string> names(uint32_t kind) const;
  const std::deque<Plugin>& all() const { return plugins_; }

 private:
  void load_library(const std::filesystem::path& file);

  std::deque<Plugin> plugins_;
  std::vector<std::filesystem::path> loaded_;
};

// Beside the program: ../lib/graft/plugins.
std::filesystem::path bundled_plugin_folder();

}  // namespace graft::core
