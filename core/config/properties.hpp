#pragma once

#include "core/config/config.hpp"

namespace graft::core {

// Java's .properties format, in UTF-8. Throws std::invalid_argument, with the line.
Config parse_properties(std::string_view text);

}  // namespace graft::core
