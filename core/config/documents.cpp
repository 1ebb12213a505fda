#include "core/config/documents.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <boost/locale/encoding_utf.hpp>
#include <stdexcept>

#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/config/properties.hpp"

namespace graft::core {
namespace {

ConfigDocument unwrapped(Config config, const Config& outer) {
  for (const auto& [key, value] : outer) {
    // `tasks` and `type` come with a connector that was read from the REST API.
    if (key != "name" && key != "initial_state" && key != "tasks" && key != "type") {
      throw std::invalid_argument(fmt::format("\"{}\" stands beside \"config\"; move it inside.{}", key,
                                              suggestion(key, {"name", "initial_state"})));
    }
  }
  if (const std::string name(trim(value_or(outer, "name"))); !name.empty()) {
    if (trim(value_or(config, "name", name)) != name) {
      throw std::invalid_argument(
          fmt::format("the connector is named \"{}\", and \"{}\" inside its config", name, value_or(config, "name")));
    }
    config["name"] = name;
  }
  return {std::move(config), true, value_or(outer, "initial_state", "RUNNING")};
}

Config from_json(const rapidjson::Value& object) {
  Config config;
  std::string faults;
  for (const auto& [name, value] : object.GetObject()) {
    const std::string key(trim(string_of(name)));
    if (value.IsString()) {
      config[key] = string_of(value);
    } else if (value.IsBool()) {
      config[key] = value.GetBool() ? "true" : "false";
    } else {
      faults +=
          fmt::format("{}the value of \"{}\" must be text, a number or a boolean", faults.empty() ? "" : "; ", key);
    }
  }
  if (!faults.empty()) throw std::invalid_argument(faults);
  return config;
}

// The parser's own words do not name what cannot be seen.
std::string_view invisible_cause(std::string_view text) {
  if (text.contains("\n\t")) return "; a line is indented with a tab, and YAML needs blanks";
  if (text.contains("\u00A0")) return "; the file holds a non-breaking space";
  return text.contains('\r') && !text.contains('\n') ? "; its lines end with a bare carriage return" : "";
}

class YamlFlattener {
 public:
  Config flatten(const YAML::Node& map) {
    add("", map);
    return std::move(config_);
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
      for (const auto& entry : node) add(prefix + std::string(trim(scalar(entry.first))), entry.second);
      return;
    }
    std::string value;
    if (node.IsSequence()) {
      for (const YAML::Node& item : node) value += (value.empty() ? "" : ",") + scalar(item);
    } else if (!node.IsNull()) {
      value = scalar(node);
    }
    if (!config_.emplace(key, value).second) refuse(node, fmt::format("\"{}\" is set twice", key));
  }

  const std::string& scalar(const YAML::Node& node) {
    if (!node.IsScalar()) refuse(node, "expected plain text; put quotes around it");
    size_ += node.Scalar().size();
    return node.Scalar();
  }

  [[noreturn]] static void refuse(const YAML::Node& node, const std::string& fault) {
    throw YAML::Exception(node.Mark(), fault);
  }

  Config config_;
  size_t size_ = 0;
};

}  // namespace

ConfigDocument parse_json_config(std::string_view text) {
  const rapidjson::Document document = parse_typed_json(text);
  if (!document.IsObject()) throw std::invalid_argument("expected a JSON object");
  const rapidjson::Value& inner = member_of(document, "config");
  if (!inner.IsObject()) return {from_json(document)};
  Config outer;
  for (const auto& [name, value] : document.GetObject()) {
    if (&value != &inner && !value.IsNull()) outer.emplace(string_of(name), value.IsString() ? string_of(value) : "");
  }
  return unwrapped(from_json(inner), outer);
}

ConfigDocument parse_yaml_config(std::string_view text) {
  namespace conv = boost::locale::conv;
  try {
    const std::vector<YAML::Node> documents = YAML::LoadAll(conv::utf_to_utf<char>(std::string(text), conv::stop));
    if (documents.size() > 1) throw std::invalid_argument("it holds several YAML documents; give each its own file");
    if (documents.empty() || documents[0].IsNull()) return {};
    const YAML::Node& root = documents[0];
    if (!root.IsMap()) throw std::invalid_argument("expected YAML lines of the form \"key: value\"");
    Config flat = YamlFlattener().flatten(root);
    // A worker's `config.providers` may be written as a nested map too, but a worker has no connector class.
    if (!root["config"] || !flat.contains("config.connector.class")) return {std::move(flat)};
    Config inner = under(flat, "config.");
    std::erase_if(flat, [](const auto& entry) { return entry.first.starts_with("config."); });
    return unwrapped(std::move(inner), flat);
  } catch (const conv::conversion_error&) {
    throw std::invalid_argument("it is not valid Unicode; save the file as UTF-8");
  } catch (const YAML::Exception& error) {
    throw std::invalid_argument(fmt::format("invalid YAML at line {}, column {}: {}{}", error.mark.line + 1,
                                            error.mark.column + 1, error.msg, invisible_cause(text)));
  }
}

ConfigDocument read_config_file(const std::filesystem::path& path) {
  const std::string content = read_file(path);
  std::string_view text = content;
  if (constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF"; text.starts_with(byte_order_mark)) {
    text.remove_prefix(byte_order_mark.size());
  }
  const std::string ending = lower(path.extension().string());
  try {
    if (text.contains('\0')) throw std::invalid_argument("it holds NUL bytes, as UTF-16 does; save the file as UTF-8");
    if (ending == ".json") return parse_json_config(text);
    if (ending == ".yaml" || ending == ".yml") return parse_yaml_config(text);
    if (trim(text).starts_with('{')) throw std::invalid_argument("it looks like JSON; end its name with .json");
    return {parse_properties(text)};
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace graft::core
