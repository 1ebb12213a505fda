// Configs as people write them: JSON, YAML and .properties. Faults are std::invalid_argument, with the place.
#pragma once

#include <filesystem>
#include <vector>

#include "core/config/config.hpp"

namespace graft::core {

// Where a key was typed. Both count from 1.
struct KeyPlace {
  std::string key;
  int line = 0;
  int column = 0;
};

// A flat config, or Kafka Connect's {"name": …, "config": {…}}, whose name then joins the config.
struct ConfigDocument {
  Config config;
  bool is_wrapped = false;
  std::string initial_state = "RUNNING";
  std::vector<KeyPlace> places;  // in the order of the text, with any repeats
};

ConfigDocument parse_json_config(std::string_view text);

// A flat config in which null removes a key.
struct ConfigPatch {
  Config changed;
  std::vector<std::string> removed;
};
ConfigPatch parse_json_patch(std::string_view text);

// Nested maps make dotted keys, and lists make comma-separated values.
ConfigDocument parse_yaml_config(std::string_view text);

// Without its byte-order mark. Text in UTF-16 is refused.
std::string_view typed_text(std::string_view content);

// The ending of its name gives the format; without a known one it is .properties.
ConfigDocument read_config_file(const std::filesystem::path& path);

}  // namespace graft::core
