#include "core/reference/pages.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <rapidjson/prettywriter.h>

#include <ranges>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/config/connector_options.hpp"

namespace graft::core::reference {
namespace {

std::string with_backslashes(std::string_view content, std::string_view special) {
  std::string out;
  for (const char letter : content) {
    if (special.contains(letter)) out += '\\';
    out += letter;
  }
  return out;
}

// Docs put code between backticks, and otherwise mean every character as it is.
std::string markdown(std::string_view prose) {
  std::vector<std::string> parts;
  for (const auto part : prose | std::views::split('`')) {
    parts.push_back(with_backslashes(printable(std::string_view(part)), parts.size() % 2 == 0 ? "|*<[\\_$" : "|"));
  }
  return fmt::to_string(fmt::join(parts, "`"));
}

std::string option_table(const std::vector<Definition>& definitions) {
  if (definitions.empty()) return "";
  std::string out = "\n| Key | Type | Default | Meaning |\n| --- | --- | --- | --- |\n";
  for (const auto& [key, option] : definitions) {
    const bool has_default = option.fallback != nullptr && *option.fallback != '\0';
    out += fmt::format("| `{}` | {} | {} | {} |\n", key, type_name(option),
                       has_default ? markdown(fmt::format("`{}`", option.fallback)) : "", markdown(full_doc(option)));
  }
  return out;
}

std::vector<Definition> filtered(std::vector<Definition> definitions, const std::vector<Definition>& others,
                                 bool is_shared) {
  std::erase_if(definitions, [&](const Definition& each) {
    return std::ranges::contains(others, each.key, &Definition::key) != is_shared;
  });
  return definitions;
}

std::string any_case(std::string_view word) {
  std::string pattern;
  for (const char letter : with_backslashes(lower(word), R"(.*+?()[]{}|^$\)")) {
    pattern +=
        letter >= 'a' && letter <= 'z' ? fmt::format("[{}{:c}]", letter, letter - 'a' + 'A') : std::string(1, letter);
  }
  return pattern;
}

// It takes all that the worker does: any value may be text, in any letter case, or a reference.
std::string option_schema(const graft_option& option, std::vector<std::string> offered = {}) {
  std::vector<std::string> forms;
  if (option.type == GRAFT_OPTION_INTEGER) forms = {R"([-+]?\d+)"};
  if (option.type == GRAFT_OPTION_DURATION) forms = {R"([-+]?\d+)", R"((\d+\s*([mM][sS]|[smhdSMHD])\s*)+)"};
  if (option.type == GRAFT_OPTION_BOOLEAN) forms = {any_case("true"), any_case("false")};
  if (option.choices != nullptr) offered = split_list(option.choices);
  if (option.choices != nullptr && option.type == GRAFT_OPTION_TEXT) {
    std::ranges::transform(offered, std::back_inserter(forms), any_case);
  }
  JsonWriter json;
  json.object([&] {
    json.key("description").value(full_doc(option));
    if (option.fallback != nullptr) json.key("default").value(std::string_view(option.fallback));
    if (!offered.empty()) json.key("examples").array(offered);
    if (!forms.empty()) json.key("pattern").value(fmt::format(R"(^\s*({})?\s*$|\$\{{)", fmt::join(forms, "|")));
  });
  return json.text();
}

bool is_plain(const Definition& definition) { return definition.key.find_first_of("*<") == std::string::npos; }

void write_properties(JsonWriter& json, const Catalog& catalog, const std::vector<Definition>& definitions) {
  json.key("properties").object([&] {
    for (const auto& [key, option] : definitions | std::views::filter(is_plain)) {
      std::vector<std::string> names;
      if (key == "connector.class") names = {native_sink_class, native_source_class};
      for (const PluginEntry& entry : catalog.plugins) {
        if (entry.chosen_by == (key == "key.converter" ? "value.converter" : key))
          names.emplace_back(entry.plugin->name());
      }
      json.key(key).raw(option_schema(option, names));
    }
  });
}

// A plugin's options hold where its key names it.
void write_condition(JsonWriter& json, const Catalog& catalog, const PluginEntry& entry) {
  std::set<std::string> names{std::string(entry.plugin->name())};
  for (const std::string& alias : entry.plugin->aliases()) names.insert(alias);
  json.object([&] {
    json.key("if").object([&] {
      json.key("required").array(std::array{entry.chosen_by});
      json.key("properties").object([&] { json.key(entry.chosen_by).object([&] { json.key("enum").array(names); }); });
    });
    json.key("then").object([&] { write_properties(json, catalog, definitions_of(entry)); });
  });
}

}  // namespace

std::string wrapped(std::string_view prose, std::string_view margin) {
  constexpr size_t width = 100;
  const std::string line = printable(prose);
  std::string out;
  for (std::string_view rest = line; !rest.empty();) {
    const size_t end =
        rest.size() <= width ? rest.size() : std::min({rest.rfind(' ', width), rest.find(' ', width), rest.size()});
    out += fmt::format("{}{}\n", margin, rest.substr(0, end));
    rest = trim(rest.substr(end));
  }
  return out;
}

std::string json_string(std::string_view content) {
  JsonWriter json;
  json.value(content);
  return json.text();
}

std::string option_reference(const Catalog& catalog) {
  std::string out =
      "# Option reference\n\n"
      "Every key, as the worker and its plugins declare it. `./dev reference` writes this page; `graft plugins <name>` "
      "shows\n"
      "the same. A `*` stands for any text. A duration is milliseconds, or has units as in `1m30s`. A list has "
      "commas.\n"
      "The options of a converter also stand behind `key.converter.` and `header.converter.`.\n";
  out += "\n## Worker\n" + option_table(catalog.worker_keys);
  out += "\n## Every connector\n" + option_table(filtered(catalog.sink_keys, catalog.source_keys, true));
  out += "\n## Sink connectors\n" + option_table(filtered(catalog.sink_keys, catalog.source_keys, false));
  out += "\n## Source connectors\n" + option_table(filtered(catalog.source_keys, catalog.sink_keys, false));
  std::string kind;
  std::map<std::string, std::string_view> first_with_table;
  for (const PluginEntry& entry : catalog.plugins) {
    if (entry.chosen_by.empty()) continue;
    if (std::exchange(kind, entry.kind) != entry.kind) {
      out += fmt::format("\n## {:c}{}s\n\nNamed by `{}`.\n", std::toupper(kind[0]), kind.substr(1), entry.chosen_by);
    }
    out += fmt::format("\n### `{}`\n\n{}\n", entry.plugin->name(), markdown(entry.plugin->declaration.doc));
    const auto [first, is_new] = first_with_table.emplace(option_table(definitions_of(entry)), entry.plugin->name());
    out += is_new || first->first.empty() ? first->first : fmt::format("It has the options of `{}`.\n", first->second);
  }
  return out;
}

std::string connector_schema(const Catalog& catalog) {
  std::vector<Definition> host = catalog.sink_keys;
  std::ranges::copy(filtered(catalog.source_keys, catalog.sink_keys, false), std::back_inserter(host));
  std::vector<PluginEntry> chosen;
  for (const PluginEntry& entry : catalog.plugins) {
    if (entry.chosen_by.empty() || entry.chosen_by.contains('<') || entry.plugin->options.empty()) continue;
    chosen.push_back(entry);
  }
  JsonWriter json;
  json.object([&] {
    json.key("$schema").value("https://json-schema.org/draft/2020-12/schema");
    json.key("title").value("A connector file of Graft");
    json.key("description").value("For editors; `graft lint` checks more. `./dev reference` writes this file.");
    json.key("if").raw(R"({"required": ["config"]})");
    json.key("then").raw(R"({"properties": {"name": {"type": "string"}, "config": {"$ref": "#/$defs/config"}}})");
    json.key("else").raw(R"({"$ref": "#/$defs/config"})");
    json.key("$defs").object([&] {
      json.key("config").object([&] {
        json.key("type").value("object");
        json.key("required").raw(R"(["connector.class"])");
        write_properties(json, catalog, host);
        json.key("allOf").array(chosen, [&](const PluginEntry& entry) { write_condition(json, catalog, entry); });
      });
    });
  });
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter writer(buffer);
  writer.SetIndent(' ', 1);
  writer.SetFormatOptions(rapidjson::kFormatSingleLineArray);
  parse_json(json.text()).Accept(writer);
  return fmt::format("{}\n", buffer.GetString());
}

}  // namespace graft::core::reference
