#pragma once

#include <rapidjson/error/error.h>

#include <string_view>

namespace graft::core {

// Throws std::invalid_argument, with the line, the column and the likely cause.
[[noreturn]] void refuse_json(std::string_view text, size_t offset, rapidjson::ParseErrorCode code);

// Throws std::invalid_argument for nesting that would overflow the stack of whoever walks it.
void refuse_deep_json(std::string_view text);

}  // namespace graft::core
