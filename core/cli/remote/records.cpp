#include "core/cli/remote/records.hpp"

#include <fmt/format.h>

#include <iostream>

#include "core/base/text.hpp"
#include "core/cli/output.hpp"

namespace graft::core {

std::string place_text(const Json& place) {
  std::string text(text_at(place, "topic"));
  for (const char* part : {"partition", "offset"}) {
    if (const auto number = integer_at(place, part))
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", part, *number);
  }
  return text;
}

void print_content(const Json& record) {
  const auto print = [](std::string_view name, const Json& text) {
    if (text.IsString())
      std::cout << "  " << paint(Colour::dim, fmt::format("{:<8}", name)) << printable(string_of(text)) << '\n';
  };
  if (text_at(record, "key") != "null") print("key", member_of(record, "key"));
  for (const char* part : {"value", "headers"}) print(part, member_of(record, part));
  for (const Json& change : items_of(member_of(record, "changes"))) print("change", change);
}

}  // namespace graft::core
