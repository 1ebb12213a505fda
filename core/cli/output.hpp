// What commands print. Whatever came from a user, a record or a server goes through one of these, or `printable`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace graft::core {

enum class Colour : uint8_t { plain, bold, dim, red, green, yellow, cyan };

bool prints_to_terminal();

// One harmless line, coloured if standard output is a terminal and NO_COLOR is not set.
std::string paint(Colour colour, std::string_view text);

// As `printable`, but it keeps line ends and tabs.
std::string printable_lines(std::string_view text);

// `graft: <message>` on standard error.
void complain(std::string_view message);

// On a line of its own, with every control character as a JSON escape.
void print_json(std::string_view json);

struct Cell {
  std::string text;
  Colour colour = Colour::plain;
};

// Columns padded to one width. A heading that starts with > is aligned to the right, and so is its column.
std::string table(const std::vector<std::string>& headings, const std::vector<std::vector<Cell>>& rows);

}  // namespace graft::core
