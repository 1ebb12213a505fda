// A loaded plugin: its declaration, copied to the host's own struct sizes.
#pragma once

#include <graft/abi.h>

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace graft::core {

struct Plugin {
  // Throws std::invalid_argument if the declaration is unusable.
  explicit Plugin(const graft_plugin& declared);

  template <class Table>
  const Table& table() const {
    return std::get<Table>(functions);
  }

  bool has(uint32_t flag) const { return (declaration.flags & flag) != 0; }
  std::string_view name() const { return declaration.name; }
  std::string_view version() const { return declaration.version; }

  // Kafka Connect's aliases: org.example.JsonConverter is also JsonConverter and Json.
  std::vector<std::string> aliases() const;

  graft_plugin declaration;
  std::vector<graft_option> options;
  std::variant<graft_converter, graft_transform, graft_predicate, graft_decoder, graft_sink, graft_source, graft_preset>
      functions;
};

std::string_view kind_name(uint32_t kind);

struct OwnedSetting {
  std::string key;
  std::string value;
  std::optional<std::string> origin;

  // The same value is the same setting, wherever it was typed.
  bool operator==(const OwnedSetting& other) const { return key == other.key && value == other.value; }
};

// A plugin with checked settings: all that it takes to make an instance.
struct PluginConfig {
  const Plugin* plugin = nullptr;
  std::vector<OwnedSetting> settings;

  bool operator==(const PluginConfig&) const = default;
};

std::vector<graft_setting> raw_settings(const std::vector<OwnedSetting>& settings);

// A struct as the plugin compiled it, with zeros for what it does not know of.
template <class Struct>
Struct widened(const void* declared, size_t size) {
  Struct copy{};
  std::char_traits<char>::copy(reinterpret_cast<char*>(&copy), static_cast<const char*>(declared),
                               std::min(size, sizeof(Struct)));
  return copy;
}

}  // namespace graft::core
