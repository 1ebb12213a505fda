#pragma once

#include <string_view>

#include "graft/arena.hpp"

namespace graft {

// The value that a header's text looks like, or else the text.
Value guess_header(std::string_view content, Arena arena);

}  // namespace graft
