#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "graft/arena.hpp"

namespace graft {

void append_base64(std::string& out, std::string_view bytes);

// Nothing unless the text is base64 of the standard alphabet, with its padding.
std::optional<std::string_view> decode_base64(std::string_view encoded, Arena arena);

}  // namespace graft
