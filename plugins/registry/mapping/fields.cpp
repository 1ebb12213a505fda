#include "fields.hpp"

#include <fmt/format.h>

namespace graft::registry {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_letter(char letter) { return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'); }
bool is_name_part(char letter) { return is_letter(letter) || is_digit(letter) || letter == '_'; }

}  // namespace

bool is_identifier(std::string_view name) {
  return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, is_name_part);
}

// Confluent's converters percent-encode a name as an HTML form would, and then turn punctuation into underscores.
std::string scrubbed(std::string_view name) {
  std::string clean = name.empty() || !is_letter(name.front()) ? "x" : "";
  for (const char letter : name) {
    if (is_name_part(letter)) {
      clean += letter;
    } else {
      clean += std::string_view(" .-*").contains(letter) ? "_" : fmt::format("_{:02X}", static_cast<uint8_t>(letter));
    }
  }
  return clean;
}

std::string valid_name(std::string_view name, bool may_scrub) {
  if (is_identifier(name)) return std::string(name);
  if (may_scrub) return scrubbed(name);
  throw bad_record(fmt::format(
      "the name \"{:.64}\" may hold only letters, digits and underscores: rename it, or set the converter's "
      "scrub.invalid.names=true",
      name));
}

bool FieldNames::add(std::string_view name) {
  const size_t before = find(name);
  if (before != none && names_[before] == name) return false;
  places_[name] = names_.size();
  names_.push_back(name);
  return true;
}

std::span<const Value*> FieldNames::arrange(const Value& map, bool may_drop, Arena arena) const {
  if (map.kind != GRAFT_MAP) refuse_kind(map, "a struct");
  const auto values = arena.allocate<const Value*>(names_.size());
  std::ranges::fill(values, nullptr);
  size_t likely = 0;
  for (const Member& each : members(map)) {
    const size_t place = find_field(view(each.name), likely);
    if (place != none) {
      values[place] = &each.value;
      likely = place + 1;
    } else if (!may_drop && !is_null(each.value)) {
      within(view(each.name), [] { refuse("the schema has no such field"); });
    }
  }
  return values;
}

}  // namespace graft::registry
