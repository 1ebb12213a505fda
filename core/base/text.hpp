// Small operations on text that people typed or will read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graft::core {

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);

// Comma-separated items, trimmed, without the empty ones.
std::vector<std::string> split_list(std::string_view text);

std::optional<int64_t> parse_integer(std::string_view text);

// One line of valid UTF-8, so that nobody's text can forge a log entry or drive a terminal.
std::string printable(std::string_view text);

// The candidate that `typed` is probably a slip for. In a candidate, a closing * stands for the rest of `typed`.
std::optional<std::string> near_spelling(std::string_view typed, const std::vector<std::string>& candidates);

// ` Did you mean "…"?`, or nothing.
std::string suggestion(std::string_view typed, const std::vector<std::string>& candidates);

}  // namespace graft::core
