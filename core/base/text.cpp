#include "core/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <charconv>
#include <numeric>

namespace graft::core {
namespace {

// Insertions, deletions, substitutions and swaps of neighbours.
size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<size_t> older(right.size() + 1);
  std::vector<size_t> previous(right.size() + 1);
  std::vector<size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= left.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= right.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (left[i - 1] == right[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

// What follows as many dots in `typed` as `prefix` has.
std::string_view rest_after(std::string_view prefix, std::string_view typed) {
  for (auto dots = std::ranges::count(prefix, '.'); dots > 0; --dots) {
    const size_t dot = typed.find('.');
    typed.remove_prefix(dot == std::string_view::npos ? typed.size() : dot + 1);
  }
  return typed;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\f\v";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lower(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lowered;
}

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find(','));
    if (!trim(item).empty()) items.emplace_back(trim(item));
    text.remove_prefix(std::min(text.size(), item.size() + 1));
  }
  return items;
}

std::optional<int64_t> parse_integer(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::string printable(std::string_view text) {
  const std::string valid = boost::locale::conv::utf_to_utf<char>(text.data(), text.data() + text.size());
  std::string line;
  for (size_t index = 0; index < valid.size(); ++index) {
    const char letter = valid[index];
    // Some terminals obey U+0080 to U+009F as they do ESC.
    if (letter == '\xc2' && (valid[index + 1] & 0xe0) == 0x80) {
      line += fmt::format("\\x{:02x}", static_cast<uint8_t>(valid[++index]));
    } else if (letter == '\n') {
      line += "\\n";
    } else if (std::iscntrl(static_cast<unsigned char>(letter)) != 0) {
      line += fmt::format("\\x{:02x}", static_cast<int>(letter));
    } else {
      line += letter;
    }
  }
  return line;
}

std::optional<std::string> near_spelling(std::string_view typed, const std::vector<std::string>& candidates) {
  constexpr size_t longest_name = 400;
  if (typed.size() > longest_name) return std::nullopt;
  const std::string lowered = lower(typed);
  size_t least = typed.size() < 8 ? 2 : 3;
  std::optional<std::string> nearest;
  for (std::string candidate : candidates) {
    if (candidate.ends_with('*')) {
      candidate.pop_back();
      candidate += rest_after(candidate, typed);
    }
    if (std::max(candidate.size(), typed.size()) - std::min(candidate.size(), typed.size()) >= least) continue;
    const size_t distance = edit_distance(lowered, lower(candidate));
    if (distance < least && candidate != typed) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string suggestion(std::string_view typed, const std::vector<std::string>& candidates) {
  const auto near = near_spelling(typed, candidates);
  return near ? fmt::format(" Did you mean \"{}\"?", *near) : "";
}

}  // namespace graft::core
