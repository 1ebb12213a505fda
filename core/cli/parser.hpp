// The only user of CLI11, which is slow to compile.
#pragma once

#include <optional>
#include <span>

#include "core/cli/command.hpp"

namespace graft::core {

// The words that follow `path`, which names `command`. Gives nothing once it has printed the help that they ask for.
// Throws std::runtime_error for words that do not fit. Values are left as they were typed.
std::optional<Arguments> parse_words(const Command& command, const std::string& path, const std::string& footer,
                                     std::span<const std::string> words);

}  // namespace graft::core
