#include "core/reference/catalog.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/base/version.hpp"
#include "core/config/connector_options.hpp"
#include "core/config/offline.hpp"
#include "core/config/plugin_keys.hpp"

namespace graft::core::reference {
namespace {

PluginEntry entry_of(const Plugin& plugin) {
  const std::string kind(kind_name(plugin.declaration.kind));
  switch (plugin.declaration.kind) {
    case GRAFT_CONVERTER: {
      const std::string key = plugin.has(GRAFT_FOR_HEADERS) ? "header.converter" : "value.converter";
      return {&plugin, kind, key, key + "."};
    }
    case GRAFT_TRANSFORM:
    case GRAFT_PREDICATE:
      return {&plugin, kind, kind + "s.<alias>.type", kind + "s.<alias>."};
    case GRAFT_DECODER:
    case GRAFT_SINK:
    case GRAFT_SOURCE:
      return {&plugin, kind, kind, kind + "."};
    case GRAFT_PRESET:
      return {&plugin, "preset", "connector.class"};
    default:
      return {&plugin, kind};
  }
}

// The host declares a key where it reads it, so this has it read a config that takes every path.
std::vector<Definition> host_keys(const char* connector_class) {
  const Registry no_plugins;
  const WorkerConfig worker;
  const Config config{{"connector.class", connector_class},
                      {"transforms", "<alias>"},
                      {"predicates", "<alias>"},
                      {"topic.creation.groups", "<group>"}};
  return Validator(no_plugins, worker).validate(config).definitions;
}

void write_options(JsonWriter& json, const std::vector<Definition>& definitions) {
  json.array(definitions, [&](const Definition& definition) {
    const graft_option& option = definition.option;
    const auto optional = [&](std::string_view name, const char* value) {
      value != nullptr ? json.key(name).value(std::string_view(value)) : json.key(name).null();
    };
    const std::string example = example_of(option);
    json.object([&] {
      json.key("name").value(std::string_view(option.name));
      json.key("key").value(definition.key);
      json.key("doc").value(option.doc);
      json.key("type").value(type_name(option));
      optional("default", option.fallback);
      optional("minimum", option.minimum);
      optional("example", example.empty() ? nullptr : example.c_str());
      json.key("choices").array(split_list(option.choices != nullptr ? option.choices : ""));
      json.key("required").value((option.flags & GRAFT_REQUIRED) != 0);
      json.key("secret").value((option.flags & GRAFT_SECRET) != 0);
      json.key("address").value((option.flags & GRAFT_ADDRESS) != 0);
      json.key("of_worker").value(is_workers(option));
      json.key("per_topic").value((option.flags & GRAFT_PER_TOPIC) != 0);
    });
  });
}

void write_plugins(JsonWriter& json, std::span<const PluginEntry> entries) {
  // In the order of the ABI's bits.
  constexpr std::array flag_names{"takes_records", "takes_changes", "single_task",
                                  "for_headers",   "for_source",    "atomic_polls"};
  json.key("plugins").array(entries, [&](const PluginEntry& entry) {
    const Plugin& plugin = *entry.plugin;
    std::vector<std::string> aliases = plugin.aliases();
    std::erase(aliases, plugin.name());
    std::vector<std::string_view> flags;
    for (size_t bit = 0; bit < flag_names.size(); ++bit) {
      if (plugin.has(1U << bit)) flags.emplace_back(flag_names[bit]);
    }
    json.object([&] {
      json.key("name").value(plugin.name());
      json.key("kind").value(entry.kind);
      json.key("aliases").array(aliases);
      json.key("version").value(plugin.version());
      json.key("doc").value(plugin.declaration.doc);
      json.key("flags").array(flags);
      json.key("chosen_by").value(entry.chosen_by);
      json.key("prefix").value(entry.prefix);
      write_options(json.key("options"), definitions_of(entry));
    });
  });
}

}  // namespace

Catalog::Catalog(const Registry& registry)
    : sink_keys(host_keys(native_sink_class)), source_keys(host_keys(native_source_class)) {
  for (const Plugin& plugin : registry.all()) plugins.push_back(entry_of(plugin));
  std::ranges::sort(plugins, {}, [](const PluginEntry& each) {
    return std::pair(each.plugin->declaration.kind, each.plugin->name());
  });
  for (const graft_option& option : raw_options(worker_options())) worker_keys.push_back({option.name, option});
}

std::vector<PluginEntry> Catalog::find(std::string_view name, std::string_view kind) const {
  std::vector<PluginEntry> found;
  std::vector<std::string> known;
  for (const PluginEntry& entry : plugins) {
    if (entry.chosen_by.empty() || (!kind.empty() && entry.kind != kind)) continue;
    std::vector<std::string> names = entry.plugin->aliases();
    names.emplace_back(entry.plugin->name());
    // ExtractField stands for both ExtractField$Key and ExtractField$Value.
    names.push_back(names.front().substr(0, names.front().find('$')));
    if (std::ranges::contains(names, lower(trim(name)), lower)) found.push_back(entry);
    known.insert(known.end(), names.begin(), names.end());
  }
  if (!found.empty()) return found;
  throw std::invalid_argument(fmt::format("There is no {} \"{}\".{} \"graft plugins\" lists them.",
                                          kind.empty() ? "plugin" : kind, name, suggestion(name, known)));
}

std::string_view type_name(const graft_option& option) {
  // In the order of the ABI's types.
  constexpr std::array<std::string_view, 5> names{"text", "boolean", "integer", "duration", "list"};
  return names.at(option.type);
}

std::string full_doc(const graft_option& option) {
  std::string doc = option.doc;
  if (option.choices != nullptr) {
    doc += fmt::format(" {} of {}.", option.type == GRAFT_OPTION_LIST ? "Any" : "One",
                       fmt::join(split_list(option.choices), ", "));
  }
  if (option.minimum != nullptr) doc += fmt::format(" At least {}.", option.minimum);
  if ((option.flags & GRAFT_SECRET) != 0) doc += " A secret.";
  if ((option.flags & GRAFT_REQUIRED) != 0) {
    doc += (option.flags & GRAFT_PER_TOPIC) != 0 ? " Required for a topic without a decoder." : " Required.";
  }
  return doc;
}

std::vector<Definition> definitions_of(const PluginEntry& entry) {
  std::vector<Definition> definitions;
  if (entry.chosen_by.empty()) return definitions;
  for (const graft_option& option : entry.plugin->options)
    definitions.push_back({(is_workers(option) ? "" : entry.prefix) + option.name, option});
  return definitions;
}

std::string catalog_json(const Catalog& catalog) {
  JsonWriter json;
  json.object([&] {
    json.key("version").value(version);
    json.key("host").object([&] {
      write_options(json.key("sink"), catalog.sink_keys);
      write_options(json.key("source"), catalog.source_keys);
      write_options(json.key("worker"), catalog.worker_keys);
    });
    write_plugins(json, catalog.plugins);
  });
  return json.text();
}

std::string plugins_json(std::span<const PluginEntry> entries) {
  JsonWriter json;
  json.object([&] { write_plugins(json, entries); });
  return json.text();
}

}  // namespace graft::core::reference
