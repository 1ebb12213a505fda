#pragma once

#include "core/config/documents.hpp"

namespace graft::core {

// Java's .properties format, in UTF-8. Throws std::invalid_argument, with the line.
ConfigDocument parse_properties(std::string_view text);

}  // namespace graft::core
