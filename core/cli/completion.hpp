// Shell completion. The scripts only pass the typed words back to `graft`, so they never grow old.
#pragma once

#include <span>

#include "core/cli/command.hpp"

namespace graft::core {

inline constexpr std::string_view completion_request = "__complete";

// What the last of the words, which may be empty, could become.
std::vector<std::string> complete(const Command& command, std::span<const std::string> words);

Command completion_command();

}  // namespace graft::core
