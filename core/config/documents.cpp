#include "core/config/documents.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/config/properties.hpp"
#include "core/config/yaml.hpp"

namespace graft::core {
namespace {

[[noreturn]] void refuse_key(const std::vector<KeyPlace>& places, const std::string& key, const std::string& fault) {
  const auto place = std::ranges::find(places, key, &KeyPlace::key);
  if (place == places.end()) throw std::invalid_argument(fault);
  throw std::invalid_argument(fmt::format("line {}, column {}: {}", place->line, place->column, fault));
}

ConfigDocument unwrapped(Config config, const Config& outer, std::vector<KeyPlace> places) {
  for (const auto& [key, value] : outer) {
    // `tasks` and `type` come with a connector that was read from the REST API.
    if (key != "name" && key != "initial_state" && key != "tasks" && key != "type") {
      refuse_key(places, key,
                 fmt::format("\"{}\" stands beside \"config\"; move it inside.{}", key,
                             suggestion(key, {"name", "initial_state"})));
    }
  }
  if (const std::string name(trim(value_or(outer, "name"))); !name.empty()) {
    if (trim(value_or(config, "name", name)) != name) {
      refuse_key(
          places, "name",
          fmt::format("the connector is named \"{}\", and \"{}\" inside its config", name, value_or(config, "name")));
    }
    config["name"] = name;
  }
  return {std::move(config), true, value_or(outer, "initial_state", "RUNNING"), std::move(places)};
}

// Of JSON that has been parsed: each text that a colon follows.
std::vector<KeyPlace> json_key_places(std::string_view text) {
  std::vector<KeyPlace> places;
  KeyPlace last_text;
  std::optional<size_t> start;
  int line = 1;
  size_t line_start = 0;
  bool is_escaped = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\n') {
      ++line;
      line_start = at + 1;
    }
    if (std::exchange(is_escaped, letter == '\\' && !is_escaped)) continue;
    if (letter == '"' && start) {
      last_text.key = trim(text.substr(*start, at - *start));
      start.reset();
    } else if (letter == '"') {
      last_text = {"", line, static_cast<int>(at - line_start) + 1};
      start = at + 1;
    } else if (letter == ':' && !start) {
      places.push_back(last_text);
    }
  }
  return places;
}

Config from_json(const rapidjson::Value& object, const std::vector<KeyPlace>& places) {
  Config config;
  std::string first_wrong;
  std::string faults;
  for (const auto& [name, value] : object.GetObject()) {
    const std::string key(trim(string_of(name)));
    if (value.IsString()) {
      config[key] = string_of(value);
    } else if (value.IsBool()) {
      config[key] = value.GetBool() ? "true" : "false";
    } else {
      if (faults.empty()) first_wrong = key;
      faults +=
          fmt::format("{}the value of \"{}\" must be text, a number or a boolean", faults.empty() ? "" : "; ", key);
    }
  }
  if (!faults.empty()) refuse_key(places, first_wrong, faults);
  return config;
}

class YamlFlattener {
 public:
  ConfigDocument flatten(const YAML::Node& map) {
    add("", map);
    return std::move(document_);
  }

 private:
  void add(const std::string& key, const YAML::Node& node) {
    // Aliases can make a small file stand for an endless one.
    constexpr size_t largest = size_t{16} << 20U;
    constexpr size_t longest_key = 1000;
    size_ += key.size() + 16;
    if (size_ > largest || key.size() > longest_key) refuse(node, "it nests too deeply or expands too far");
    if (node.IsMap()) {
      const std::string prefix = size_ == 16 ? "" : key + ".";
      for (const auto& entry : node) {
        const std::string inner = prefix + std::string(trim(scalar(entry.first)));
        const YAML::Mark mark = entry.first.Mark();
        if (!entry.second.IsMap()) document_.places.push_back({inner, mark.line + 1, mark.column + 1});
        add(inner, entry.second);
      }
      return;
    }
    std::string value;
    if (node.IsSequence()) {
      for (const YAML::Node& item : node) value += (value.empty() ? "" : ",") + scalar(item);
    } else if (!node.IsNull()) {
      value = scalar(node);
    }
    if (!document_.config.emplace(key, value).second) refuse(node, fmt::format("\"{}\" is set twice", key));
  }

  const std::string& scalar(const YAML::Node& node) {
    if (!node.IsScalar()) refuse(node, "expected plain text; put quotes around it");
    size_ += node.Scalar().size();
    return node.Scalar();
  }

  [[noreturn]] static void refuse(const YAML::Node& node, const std::string& fault) {
    throw YAML::Exception(node.Mark(), fault);
  }

  ConfigDocument document_;
  size_t size_ = 0;
};

}  // namespace

ConfigDocument parse_json_config(std::string_view text) {
  const rapidjson::Document document = parse_typed_json(text);
  if (!document.IsObject()) throw std::invalid_argument("expected a JSON object");
  const rapidjson::Value& inner = member_of(document, "config");
  const std::vector<KeyPlace> places = json_key_places(text);
  if (!inner.IsObject()) return {.config = from_json(document, places), .places = places};
  Config outer;
  for (const auto& [name, value] : document.GetObject()) {
    if (&value != &inner && !value.IsNull()) outer.emplace(string_of(name), value.IsString() ? string_of(value) : "");
  }
  return unwrapped(from_json(inner, places), outer, places);
}

ConfigPatch parse_json_patch(std::string_view text) {
  rapidjson::Document document = parse_typed_json(text);
  if (!document.IsObject()) throw std::invalid_argument("a config must be a JSON object");
  ConfigPatch patch;
  for (auto entry = document.MemberBegin(); entry != document.MemberEnd();) {
    if (entry->value.IsNull()) patch.removed.emplace_back(trim(string_of(entry->name)));
    entry = entry->value.IsNull() ? document.RemoveMember(entry) : entry + 1;
  }
  patch.changed = from_json(document, json_key_places(text));
  return patch;
}

ConfigDocument parse_yaml_config(std::string_view text) {
  ConfigDocument document;
  read_yaml(text, [&](const std::vector<YAML::Node>& documents) {
    if (documents.size() > 1) throw std::invalid_argument("it holds several YAML documents; give each its own file");
    if (documents.empty() || documents[0].IsNull()) return;
    const YAML::Node& root = documents[0];
    if (!root.IsMap()) throw std::invalid_argument("expected YAML lines of the form \"key: value\"");
    document = YamlFlattener().flatten(root);
    Config& flat = document.config;
    // A worker's `config.providers` may be written as a nested map too, but a worker has no connector class.
    if (!root["config"] || !flat.contains("config.connector.class")) return;
    Config inner = under(flat, "config.");
    std::erase_if(flat, [](const auto& entry) { return entry.first.starts_with("config."); });
    for (KeyPlace& place : document.places) {
      if (place.key.starts_with("config.")) place.key.erase(0, place.key.find('.') + 1);
    }
    document = unwrapped(std::move(inner), flat, std::move(document.places));
  });
  return document;
}

std::string_view typed_text(std::string_view content) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (content.contains('\0')) throw std::invalid_argument("it holds NUL bytes, as UTF-16 does; save the file as UTF-8");
  if (content.starts_with(byte_order_mark)) content.remove_prefix(byte_order_mark.size());
  if (trim(content).starts_with("```"))
    throw std::invalid_argument("it starts with Markdown's ```; remove those lines");
  return content;
}

ConfigDocument read_config_file(const std::filesystem::path& path) {
  const std::string content = read_file(path);
  const std::string ending = lower(path.extension().string());
  try {
    const std::string_view text = typed_text(content);
    if (ending == ".json") return parse_json_config(text);
    if (ending == ".yaml" || ending == ".yml") return parse_yaml_config(text);
    if (trim(text).starts_with('{')) throw std::invalid_argument("it looks like JSON; end its name with .json");
    return parse_properties(text);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace graft::core
