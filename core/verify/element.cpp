// A row is: entity, kind of id, id, leeway, then facts, each an aspect, a name and a value. A text is led by its size,
// high byte first, so that numeric ids sort as numbers.
#include "core/verify/element.hpp"

#include <algorithm>
#include <vector>

#include "core/plugin/value_text.hpp"

namespace graft::core {
namespace {

constexpr size_t id_start = 2;

void put_text(std::string& row, std::string_view content) {
  for (const unsigned shift : {24U, 16U, 8U, 0U}) row += static_cast<char>(content.size() >> shift);
  row += content;
}

std::string_view take_text(std::string_view& rest) {
  size_t size = 0;
  for (const char byte : rest.substr(0, 4)) size = (size << 8U) | static_cast<uint8_t>(byte);
  const std::string_view content = rest.substr(4, size);
  rest.remove_prefix(4 + size);
  return content;
}

// The row up to the end of the text that starts there.
std::string_view through_text(std::string_view row, size_t start) {
  std::string_view rest = row.substr(start);
  take_text(rest);
  return row.substr(0, row.size() - rest.size());
}

void put_fact(std::string& row, Aspect aspect, std::string_view name, std::string_view value) {
  row += static_cast<char>(aspect);
  put_text(row, name);
  put_text(row, value);
}

std::string row_start(Entity entity, uint32_t by, std::string_view id, Leeway leeway) {
  std::string row{static_cast<char>(entity), static_cast<char>(by)};
  row.reserve(256);
  put_text(row, id);
  return row += {static_cast<char>(leeway.labels), static_cast<char>(leeway.properties)};
}

}  // namespace

std::string element_row(const Change& element, Leeway leeway) {
  const bool is_node = element.entity == GRAFT_NODE;
  std::string row =
      row_start(is_node ? Entity::node : Entity::relationship, element.identity.by, view(element.identity.id), leeway);
  std::vector<std::string_view> names;
  for (const Text label : labels(element.identity)) names.push_back(view(label));
  std::ranges::sort(names);
  for (const std::string_view name : names) {
    is_node ? put_fact(row, Aspect::label, name, "present") : put_fact(row, Aspect::type, "", in_quotes(name));
  }
  for (const End& end : ends(element)) {
    // The two kinds of id may be spelt alike.
    const bool is_foreign = element.identity.by != GRAFT_BY_KEYS && end.node.by != element.identity.by;
    put_fact(row, &end == element.ends ? Aspect::start : Aspect::end, "",
             in_quotes(view(end.node.id)) + (is_foreign ? " (another kind of id)" : ""));
  }
  std::vector<Member> sorted(properties(element).begin(), properties(element).end());
  std::ranges::stable_sort(sorted, {}, [](const Member& each) { return view(each.name); });
  std::string value;
  for (const Member& each : sorted) {
    if (is_null(each.value)) continue;
    value.clear();
    append_value(value, each.value);
    put_fact(row, Aspect::property, view(each.name), value);
  }
  return row;
}

std::string refusal_row(std::string_view record_key, std::string_view reason) {
  std::string row = row_start(Entity::record, GRAFT_BY_SOURCE_ID, record_key, {});
  put_fact(row, Aspect::refusal, "", reason);
  return row;
}

std::string_view key_of(std::string_view row) { return through_text(row, id_start); }

bool has_lost_its_id(std::string_view row) {
  return static_cast<Entity>(row[0]) == Entity::relationship && row[1] == GRAFT_BY_KEYS;
}

Element::Element(std::string_view row)
    : entity(static_cast<Entity>(row[0])), is_by_source_id(row[1] == GRAFT_BY_SOURCE_ID) {
  std::string_view rest = row.substr(id_start);
  id = take_text(rest);
  absorb(row);
}

void Element::absorb(std::string_view row) {
  std::string_view rest = row.substr(key_of(row).size());
  leeway = {leeway.labels && rest[0] != 0, leeway.properties && rest[1] != 0};
  rest.remove_prefix(2);
  while (!rest.empty()) {
    const auto aspect = static_cast<Aspect>(rest[0]);
    rest.remove_prefix(1);
    const std::string_view name = take_text(rest);
    facts[{aspect, std::string(name)}] = take_text(rest);
  }
}

std::string Element::row_by_content() const {
  std::string content;
  for (const auto& [what, value] : facts) put_fact(content, what.first, what.second, value);
  std::string row;
  put_text(row, content);
  return row += row_start(entity, is_by_source_id ? GRAFT_BY_SOURCE_ID : GRAFT_BY_ELEMENT_ID, id, leeway);
}

std::string_view Element::content_key_of(std::string_view row_by_content) { return through_text(row_by_content, 0); }

Element Element::of_content(std::string_view row_by_content) {
  const std::string_view content = take_text(row_by_content);
  return Element(std::string(row_by_content) += content);
}

}  // namespace graft::core
