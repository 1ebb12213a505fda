// Every plugin's declarations and the host's own, in one form.
#pragma once

#include "core/config/validation.hpp"

namespace graft::core::reference {

struct PluginEntry {
  const Plugin* plugin;
  std::string kind;       // as it is typed, such as sink or preset
  std::string chosen_by;  // the key that names it; empty for one that serves another plugin
  std::string prefix;     // of its options in a connector's config
};

struct Catalog {
  explicit Catalog(const Registry& registry);

  // By name or alias in any letter case, and by kind unless that is empty. Throws std::invalid_argument for none.
  std::vector<PluginEntry> find(std::string_view name, std::string_view kind = {}) const;

  std::vector<PluginEntry> plugins;  // by kind, then name
  std::vector<Definition> sink_keys;
  std::vector<Definition> source_keys;
  std::vector<Definition> worker_keys;
};

std::string_view type_name(const graft_option& option);
// Its doc, then its choices, least value and flags as sentences.
std::string full_doc(const graft_option& option);
std::vector<Definition> definitions_of(const PluginEntry& entry);

std::string catalog_json(const Catalog& catalog);
std::string plugins_json(std::span<const PluginEntry> entries);

}  // namespace graft::core::reference
