#include "core/plugin/plugin.hpp"

#include <fmt/format.h>
#include <graft/abi_inspector.h>
#include <graft/abi_probe.h>

#include <array>
#include <graft/value.hpp>
#include <stdexcept>

namespace graft::core {
namespace {

void require(bool condition, std::string_view plugin, std::string_view fault) {
  if (!condition) throw std::invalid_argument(fmt::format("its plugin \"{}\" {}", plugin, fault));
}

bool is_complete(const graft_converter& table) { return table.read != nullptr || table.write != nullptr; }
bool is_complete(const graft_transform& table) { return table.apply != nullptr; }
bool is_complete(const graft_predicate& table) { return table.test != nullptr; }
bool is_complete(const graft_decoder& table) { return table.decode != nullptr; }
bool is_complete(const graft_sink& table) {
  return table.write != nullptr && (table.load == nullptr) == (table.claim == nullptr);
}
bool is_complete(const graft_source& table) { return table.poll != nullptr; }
bool is_complete(const graft_preset& table) { return table.translate != nullptr; }

template <class Table>
void adopt(Plugin& plugin) {
  const void* declared = plugin.declaration.functions;
  plugin.functions = widened<Table>(declared, *static_cast<const uint32_t*>(declared));
  require(is_complete(plugin.table<Table>()), plugin.name(), "lacks a function that its kind requires");
}

// Only `graft verify` and `graft doctor` call inspectors and probes, and they take the table from the declaration.
template <class Table, auto Slot>
void check_inspector(Plugin& plugin) {
  const void* declared = plugin.declaration.functions;
  require(widened<Table>(declared, *static_cast<const uint32_t*>(declared)).*Slot != nullptr, plugin.name(),
          "lacks the function of an inspector or probe");
}

constexpr auto check_probe = check_inspector<graft_probe, &graft_probe::probe>;

struct Kind {
  std::string_view name;
  std::string_view suffix;
  void (*adopt_functions)(Plugin&);
};

// In the order of the ABI's kinds.
constexpr std::array<Kind, GRAFT_SOURCE_PROBE> kinds{
    {{"converter", "Converter", adopt<graft_converter>},
     {"transform", "Transformation", adopt<graft_transform>},
     {"predicate", "Predicate", adopt<graft_predicate>},
     {"decoder", "Decoder", adopt<graft_decoder>},
     {"sink", "Sink", adopt<graft_sink>},
     {"source", "Source", adopt<graft_source>},
     {"connector class", "Connector", adopt<graft_preset>},
     {"source inspector", "Inspector", check_inspector<graft_source_inspector, &graft_source_inspector::describe>},
     {"sink inspector", "Inspector", check_inspector<graft_sink_inspector, &graft_sink_inspector::predict>},
     {"converter probe", "Probe", check_probe},
     {"decoder probe", "Probe", check_probe},
     {"sink probe", "Probe", check_probe},
     {"source probe", "Probe", check_probe}}};

}  // namespace

Plugin::Plugin(const graft_plugin& declared) : declaration(widened<graft_plugin>(&declared, declared.struct_size)) {
  require(declaration.name != nullptr && *declaration.name != '\0', "", "has no name");
  require(declaration.kind >= 1 && declaration.kind <= kinds.size(), name(), "is of an unknown kind");
  require(declaration.functions != nullptr, name(), "has no functions");
  if (declaration.version == nullptr) declaration.version = "0";
  if (declaration.doc == nullptr) declaration.doc = "";
  kinds[declaration.kind - 1].adopt_functions(*this);

  const auto* bytes = reinterpret_cast<const char*>(declaration.options);
  for (size_t index = 0; index < declaration.option_count; ++index) {
    auto option = widened<graft_option>(bytes + (index * declaration.option_size), declaration.option_size);
    require(option.name != nullptr, name(), "has an option without a name, or no option_size");
    require(option.type <= GRAFT_OPTION_LIST, name(), "has an option of an unknown type");
    if (option.doc == nullptr) option.doc = "";
    options.push_back(option);
  }
}

std::vector<std::string> Plugin::aliases() const {
  const std::string_view simple = name().substr(name().rfind('.') + 1);
  const std::string_view suffix = kinds[declaration.kind - 1].suffix;
  std::vector<std::string> names{std::string(simple)};
  if (simple.ends_with(suffix) && simple != suffix) names.emplace_back(simple.substr(0, simple.size() - suffix.size()));
  return names;
}

std::string_view kind_name(uint32_t kind) { return kinds.at(kind - 1).name; }

std::vector<graft_setting> raw_settings(const std::vector<OwnedSetting>& settings) {
  std::vector<graft_setting> raw;
  raw.reserve(settings.size());
  for (const auto& [key, value, origin] : settings) {
    raw.push_back({text(key), text(value), origin ? text(*origin) : Text{}});
  }
  return raw;
}

}  // namespace graft::core
