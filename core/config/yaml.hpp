#pragma once

#include <yaml-cpp/yaml.h>

#include <functional>
#include <string_view>
#include <vector>

namespace graft::core {

// Gives `use` the documents in the text. Faults, also a YAML::Exception of `use`, become std::invalid_argument.
void read_yaml(std::string_view text, const std::function<void(const std::vector<YAML::Node>&)>& use);

}  // namespace graft::core
