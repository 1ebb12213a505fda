#include "core/cli/plugin_commands.hpp"

#include <iostream>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/cli/files.hpp"
#include "core/cli/output.hpp"
#include "core/reference/pages.hpp"
#include "core/reference/starter.hpp"

namespace graft::core {
namespace {

using namespace reference;

const Parameter worker_file{"--worker-file", "A worker file, for the plugins of its plugin.path"};

Registry plugins_for(const Arguments& arguments) {
  const Files files = read_files(arguments.texts(worker_file.name));
  if (!files.connectors.empty()) throw std::runtime_error(arguments.text(worker_file.name) + " is no worker file");
  Registry registry;
  load_plugins(registry, files.worker);
  return registry;
}

std::function<std::vector<std::string>()> bundled_names(std::vector<uint32_t> kinds) {
  return [kinds = std::move(kinds)] {
    Registry registry;
    registry.load(bundled_plugin_folder());
    std::vector<std::string> names;
    for (const Plugin& plugin : registry.all()) {
      if (std::ranges::contains(kinds, plugin.declaration.kind)) names.push_back(plugin.aliases().front());
    }
    return names;
  };
}

void print_list(const Catalog& catalog) {
  std::vector<std::vector<Cell>> rows;
  for (const auto& [plugin, kind, chosen_by, prefix] : catalog.plugins) {
    if (chosen_by.empty()) continue;
    const std::string alias = plugin->aliases().front();
    const auto shares_alias = [&](const PluginEntry& other) {
      return other.kind == kind && other.plugin->aliases().front() == alias;
    };
    const std::string name =
        std::ranges::count_if(catalog.plugins, shares_alias) > 1 ? std::string(plugin->name()) : alias;
    const std::string_view doc = plugin->declaration.doc;
    rows.push_back(
        {{kind}, {name, Colour::bold}, {std::string(doc.substr(0, std::min(doc.find(". "), doc.size()) + 1))}});
  }
  std::cout << table({"KIND", "NAME", "DOES"}, rows) << "\nFor a plugin's options, run: graft plugins <name>\n";
}

void print_options(const PluginEntry& entry) {
  const Plugin& plugin = *entry.plugin;
  std::cout << paint(Colour::bold, fmt::format("{}={}", entry.chosen_by, plugin.name()))
            << printable(fmt::format("  ({}, version {})", entry.kind, plugin.version())) << '\n'
            << wrapped(plugin.declaration.doc, "") << '\n';
  for (const auto& [key, option] : definitions_of(entry)) {
    const std::string fallback = option.fallback != nullptr ? fmt::format(", by default {}", option.fallback) : "";
    std::cout << "  " << paint(Colour::cyan, key)
              << paint(Colour::dim, fmt::format("  {}{}", type_name(option), fallback)) << '\n'
              << wrapped(full_doc(option), "      ");
  }
}

Exit show_plugins(const Arguments& arguments) {
  const Registry registry = plugins_for(arguments);
  Catalog catalog(registry);
  const std::string kind = arguments.text("--kind");
  std::erase_if(catalog.plugins, [&](const PluginEntry& entry) { return !kind.empty() && entry.kind != kind; });
  if (arguments.has("name")) {
    try {
      catalog.plugins = catalog.find(arguments.text("name"), kind);
    } catch (const std::invalid_argument& error) {
      throw CommandError(Exit::not_found, error.what());
    }
  }
  const std::string format = arguments.has("--json") ? "json" : arguments.text("--format");
  if (format == "json") {
    print_json(arguments.has("name") ? plugins_json(catalog.plugins) : catalog_json(catalog));
  } else if (format != "text") {
    std::cout << (format == "markdown" ? option_reference(catalog) : connector_schema(catalog));
  } else if (arguments.has("name")) {
    for (const PluginEntry& entry : catalog.plugins) {
      if (&entry != catalog.plugins.data()) std::cout << '\n';
      print_options(entry);
    }
  } else {
    print_list(catalog);
  }
  return Exit::success;
}

Exit print_starter(const Arguments& arguments) {
  const Registry registry = plugins_for(arguments);
  const Starter starter = starter_for(Catalog(registry), {arguments.text("--name"), arguments.text("--sink"),
                                                          arguments.text("--decoder"), arguments.text("--source")});
  const std::string format = arguments.has("--json") ? "json" : arguments.text("--format");
  std::cout << (format == "json" ? starter.json() : format == "yaml" ? starter.yaml() : starter.properties());
  return Exit::success;
}

}  // namespace

Command plugins_command() {
  return {
      .name = "plugins",
      .summary = "List the plugins, or show one's options",
      .details =
          "The format markdown is the option reference, and schema a JSON Schema of connector files.\n"
          "Exits with 0, or with 5 if no plugin has the name.",
      .examples = {"graft plugins", "graft plugins --kind decoder", "graft plugins JsonConverter --json"},
      .parameters = {{.name = "name",
                      .help = "A plugin's name, or the last part of it",
                      .suggest = bundled_names({GRAFT_CONVERTER, GRAFT_TRANSFORM, GRAFT_PREDICATE, GRAFT_DECODER,
                                                GRAFT_SINK, GRAFT_SOURCE, GRAFT_PRESET})},
                     {.name = "--kind",
                      .help = "Only plugins of this kind",
                      .choices = {"converter", "transform", "predicate", "decoder", "sink", "source", "preset"}},
                     {"--format", "What to print", Takes::text, false, "text", {"text", "json", "markdown", "schema"}},
                     json_flag(),
                     worker_file},
      .run = show_plugins};
}

Command init_command() {
  return {.name = "init",
          .summary = "Print a commented starter config for a connector",
          .details =
              "Keys that need a value have an example. The others are comments that show their defaults.\n"
              "\"graft plugins\" lists the sinks, decoders and sources.",
          .examples = {"graft init --sink memory --decoder pattern > orders-sink.yaml",
                       "graft init --source datagen --format properties > users.properties"},
          .parameters = {{.name = "--sink", .help = "Where records go", .suggest = bundled_names({GRAFT_SINK})},
                         {.name = "--decoder",
                          .help = "What turns records into graph changes",
                          .suggest = bundled_names({GRAFT_DECODER})},
                         {.name = "--source",
                          .help = "Where records come from, in place of those two",
                          .suggest = bundled_names({GRAFT_SOURCE})},
                         {"--name", "The connector's name"},
                         {"--format",
                          "What to print; json has no comments",
                          Takes::text,
                          false,
                          "yaml",
                          {"yaml", "properties", "json"}},
                         json_flag(),
                         worker_file},
          .run = print_starter};
}

}  // namespace graft::core
