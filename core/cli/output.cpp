#include "core/cli/output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

bool uses_colour() {
  const auto variable = [](const char* name) { return std::string_view(std::getenv(name) ? std::getenv(name) : ""); };
  static const bool answer = prints_to_terminal() && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
  return answer;
}

size_t width_of(std::string_view text) {
  return std::ranges::count_if(printable(text), [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

bool prints_to_terminal() { return isatty(STDOUT_FILENO) != 0; }

std::string paint(Colour colour, std::string_view text) {
  constexpr std::array codes{0, 1, 2, 31, 32, 33, 36};
  if (colour == Colour::plain || !uses_colour()) return printable(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<size_t>(colour)), printable(text));
}

std::string printable_lines(std::string_view text) {
  std::string lines;
  for (size_t end = 0; (end = text.find_first_of("\n\t")) != std::string_view::npos; text.remove_prefix(end + 1)) {
    lines += printable(text.substr(0, end)) + text[end];
  }
  return lines + printable(text);
}

void complain(std::string_view message) {
  std::cout.flush();
  std::cerr << "graft: " << printable_lines(trim(message)) << '\n';
}

void print_json(std::string_view json) {
  std::string line;
  for (size_t index = 0; index < json.size(); ++index) {
    // JSON lets DEL and the C1 controls stand unescaped, and terminals obey the latter.
    if (json[index] == '\xc2' && index + 1 < json.size() && static_cast<uint8_t>(json[index + 1]) < 0xa0) {
      line += fmt::format("\\u{:04x}", static_cast<uint8_t>(json[++index]));
    } else if (json[index] == '\x7f') {
      line += "\\u007f";
    } else {
      line += json[index];
    }
  }
  std::cout << line << '\n';
}

std::string table(const std::vector<std::string>& headings, const std::vector<std::vector<Cell>>& rows) {
  std::vector<std::vector<Cell>> lines(1);
  for (const std::string& heading : headings) {
    lines[0].push_back({heading.substr(heading.starts_with('>') ? 1 : 0), Colour::bold});
  }
  lines.insert(lines.end(), rows.begin(), rows.end());
  std::vector<size_t> widths(headings.size());
  for (const auto& cells : lines) {
    for (size_t column = 0; column < cells.size(); ++column) {
      widths.at(column) = std::max(widths.at(column), width_of(cells[column].text));
    }
  }
  std::string text;
  for (const auto& cells : lines) {
    for (size_t column = 0; column < cells.size(); ++column) {
      const std::string padding(widths[column] - width_of(cells[column].text), ' ');
      const std::string painted = paint(cells[column].colour, cells[column].text);
      text += (headings[column].starts_with('>') ? padding + painted : painted + padding) + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace graft::core
