#pragma once

#include <string_view>

namespace graft {

// How many bytes at the start are strict UTF-8: no overlong forms, no surrogates, nothing past U+10FFFF.
size_t valid_utf8_prefix(std::string_view bytes);

inline bool is_utf8(std::string_view bytes) { return valid_utf8_prefix(bytes) == bytes.size(); }

}  // namespace graft
