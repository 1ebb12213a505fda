// Configs as people write them: JSON, YAML and .properties. Faults are std::invalid_argument, with the place.
#pragma once

#include <filesystem>

#include "core/config/config.hpp"

namespace graft::core {

// A flat config, or Kafka Connect's {"name": …, "config": {…}}, whose name then joins the config.
struct ConfigDocument {
  Config config;
  bool is_wrapped = false;
  std::string initial_state = "RUNNING";
};

ConfigDocument parse_json_config(std::string_view text);

// Nested maps make dotted keys, and lists make comma-separated values.
ConfigDocument parse_yaml_config(std::string_view text);

// The ending of its name gives the format; without a known one it is .properties.
ConfigDocument read_config_file(const std::filesystem::path& path);

}  // namespace graft::core
