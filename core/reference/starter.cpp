#include "core/reference/starter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/text.hpp"
#include "core/config/connector_options.hpp"
#include "core/config/offline.hpp"
#include "core/config/plugin_keys.hpp"
#include "core/plugin/instance.hpp"
#include "core/reference/pages.hpp"

namespace graft::core::reference {
namespace {

using Line = Starter::Line;

constexpr std::string_view sample_name = "my-topic";

std::string names_of(const Catalog& catalog, std::string_view kind, uint32_t flag = 0) {
  std::vector<std::string_view> names;
  for (const PluginEntry& entry : catalog.plugins) {
    if (entry.kind == kind && (flag == 0 || entry.plugin->has(flag))) names.push_back(entry.plugin->name());
  }
  return fmt::to_string(fmt::join(names, ", "));
}

Line line_for(const Definition& definition, bool is_set) {
  Line line{definition.key, example_of(definition.option), full_doc(definition.option), is_set};
  if (line.key.ends_with('*')) line.key.replace(line.key.size() - 1, 1, is_set ? sample_name : "<name>");
  return line;
}

// Some options are needed without being required, as when one of two is. The plugin names them when it refuses.
std::vector<Problem> complaints(const PluginEntry& entry, const std::vector<Line>& lines) {
  Config config;
  for (const Line& line : lines) {
    if (line.is_set) config[line.key] = line.value;
  }
  try {
    Monitor quiet({"starter"}, {}, true);
    const Instance trial(
        {entry.plugin, OptionCheck().read(as_typed(config), entry.prefix, entry.plugin->options).all()}, quiet);
    return {};
  } catch (const Refusal& refusal) {
    return refusal.problems;
  }
}

void add_plugin(Starter& starter, const PluginEntry& entry, bool has_decoder) {
  const std::vector<Definition> definitions = definitions_of(entry);
  std::vector<Line> lines;
  for (const Definition& each : definitions) {
    const uint32_t flags = is_workers(each.option) ? 0 : each.option.flags;
    lines.push_back(line_for(each, (flags & GRAFT_REQUIRED) != 0 && !(has_decoder && (flags & GRAFT_PER_TOPIC) != 0)));
    if (lines.back().is_set && lines.back().value.empty()) lines.back().value = "change-me";
  }
  for (const Problem& problem : complaints(entry, lines)) {
    const auto named = std::ranges::find_if(definitions, [&](const Definition& each) {
      return is_option_for(each.option, problem.key) ||
             (!problem.key.empty() && std::string_view(each.option.name).starts_with(problem.key));
    });
    if (named == definitions.end() || is_workers(named->option)) continue;
    Line& line = lines[named - definitions.begin()] = line_for(*named, true);
    if (const size_t blank = problem.key.find("<name>"); blank != std::string::npos) {
      line.key = entry.prefix + std::string(problem.key).replace(blank, std::string_view("<name>").size(), sample_name);
    }
    if (line.value.empty()) line.value = "change-me";
  }
  std::ranges::stable_partition(lines, &Line::is_set);
  starter.lines.push_back({"", "", fmt::format("The {}", entry.kind)});
  starter.lines.push_back({entry.chosen_by, std::string(entry.plugin->name()), entry.plugin->declaration.doc, true});
  starter.lines.insert(starter.lines.end(), lines.begin(), lines.end());
}

void add_host_keys(Starter& starter, const std::vector<Definition>& keys, std::initializer_list<Line> chosen) {
  for (const Line& line : chosen) {
    const auto found = std::ranges::find(keys, line.key, &Definition::key);
    if (found == keys.end()) continue;
    starter.lines.push_back(line_for(*found, line.is_set));
    if (!line.value.empty()) starter.lines.back().value = line.value;
  }
}

Line set(std::string key, std::string_view value) { return {std::move(key), std::string(value), "", true}; }

std::string commented(const Starter& starter, std::string (*assignment)(const Line&)) {
  std::string out =
      "# Check this file with \"graft lint\", and try it on sample records with \"graft preview\".\n"
      "# A value such as ${env:NAME} keeps a secret out of it.\n";
  for (const Line& line : starter.lines) {
    if (line.key.empty()) {
      out += fmt::format("\n# ---- {} ----\n", line.comment);
    } else {
      out += fmt::format("\n{}{}{}\n", wrapped(line.comment, "# "), line.is_set ? "" : "#", trim(assignment(line)));
    }
  }
  return out;
}

}  // namespace

std::string Starter::yaml() const {
  return commented(*this, [](const Line& line) {
    static const Regex plain(R"(\w([\w./+,-]|:[\w/])*)");
    const bool is_plain = plain.matches(line.value) && lower(line.value) != "null";
    return fmt::format("{}: {}", line.key, is_plain ? line.value : json_string(line.value));
  });
}

std::string Starter::properties() const {
  return commented(*this, [](const Line& line) {
    std::string out = line.key + '=';
    for (const char letter : line.value)
      out += letter == '\\' ? "\\\\" : letter == '\n' ? "\\n" : std::string(1, letter);
    return out;
  });
}

std::string Starter::json() const {
  std::vector<std::string> members;
  for (const Line& line : lines) {
    if (line.is_set) members.push_back(fmt::format("  {}: {}", json_string(line.key), json_string(line.value)));
  }
  return fmt::format("{{\n{}\n}}\n", fmt::join(members, ",\n"));
}

Starter starter_for(const Catalog& catalog, const Wishes& wishes) {
  const bool is_source = !wishes.source.empty();
  if (is_source == !(wishes.sink.empty() && wishes.decoder.empty())) {
    throw std::invalid_argument(
        fmt::format("Choose a --sink ({}), perhaps with a --decoder ({}), or else a --source ({}).",
                    names_of(catalog, "sink"), names_of(catalog, "decoder"), names_of(catalog, "source")));
  }
  // A decoder alone gets the graph in memory, which is enough for previews and tests.
  const PluginEntry main = is_source ? catalog.find(wishes.source, "source").front()
                                     : catalog.find(wishes.sink.empty() ? "memory" : wishes.sink, "sink").front();
  const std::string& decoder = wishes.decoder;
  if (!is_source && !decoder.empty() && !main.plugin->has(GRAFT_TAKES_CHANGES)) {
    throw std::invalid_argument(
        fmt::format("The sink {} takes records, and so no decoder. These take graph changes: {}.", main.plugin->name(),
                    names_of(catalog, "sink", GRAFT_TAKES_CHANGES)));
  }
  if (!is_source && decoder.empty() && !main.plugin->has(GRAFT_TAKES_RECORDS)) {
    throw std::invalid_argument(fmt::format("The sink {} takes graph changes, so choose a --decoder too: {}.",
                                            main.plugin->name(), names_of(catalog, "decoder")));
  }
  const std::vector<Definition>& keys = is_source ? catalog.source_keys : catalog.sink_keys;
  Starter starter;
  add_host_keys(starter, keys,
                {set("name", wishes.name.empty() ? fmt::format("{}-{}", main.plugin->name(), main.kind) : wishes.name),
                 set("connector.class", is_source ? native_source_class : native_sink_class),
                 set("topics", sample_name),
                 {"tasks.max"},
                 {"key.converter", "StringConverter"},
                 {"value.converter", "JsonConverter"}});
  starter.lines.push_back({"value.converter.schemas.enable", "false", "With JsonConverter, for plain JSON."});
  add_host_keys(starter, keys, {{"errors.tolerance"}, {"errors.deadletterqueue.topic.name", "dead-letters"}});
  if (!decoder.empty()) add_plugin(starter, catalog.find(decoder, "decoder").front(), false);
  add_plugin(starter, main, !decoder.empty());
  return starter;
}

}  // namespace graft::core::reference
