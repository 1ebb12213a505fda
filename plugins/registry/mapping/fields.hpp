// Finding the members of a value that a schema's fields stand for.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "graft/arena.hpp"
#include "misfit.hpp"

namespace graft::registry {

// A letter or an underscore, and then digits too: what Avro and Protobuf take as a name.
bool is_identifier(std::string_view name);

// What scrub.invalid.names makes of a name.
std::string scrubbed(std::string_view name);

// The name, scrubbed if that is allowed and needed. Throws bad_record.
std::string valid_name(std::string_view name, bool may_scrub);

class FieldNames {
 public:
  static constexpr size_t none = SIZE_MAX;

  // False if the name is taken.
  bool add(std::string_view name);
  void add_alias(std::string_view alias) { places_.emplace(alias, names_.size() - 1); }

  size_t size() const { return names_.size(); }
  std::string_view operator[](size_t place) const { return names_[place]; }

  size_t find(std::string_view name, size_t likely = none) const {
    if (likely < names_.size() && names_[likely] == name) return likely;
    const auto found = places_.find(name);
    return found != places_.end() ? found->second : none;
  }

  // Also by the scrubbed name.
  size_t find_field(std::string_view name, size_t likely) const {
    const size_t place = find(name, likely);
    return place != none || is_identifier(name) ? place : find(scrubbed(name), likely);
  }

  // Each field's value in the map, or null. A member without a field is refused, unless it is null or may be dropped.
  std::span<const Value*> arrange(const Value& map, bool may_drop, Arena arena) const;

 private:
  std::vector<std::string_view> names_;
  std::unordered_map<std::string_view, size_t> places_;
};

inline size_t entry_count(const Value& map) {
  if (map.kind != GRAFT_MAP && map.kind != GRAFT_PAIRS) refuse_kind(map, "a map");
  return map.kind == GRAFT_MAP ? map.size : map.size / 2;
}

// Calls body(key, value), whether or not the keys are text.
template <class Body>
void for_each_entry(const Value& map, Body&& body) {
  for (size_t index = 0, count = entry_count(map); index < count; ++index) {
    within(index, [&] {
      if (map.kind == GRAFT_PAIRS) return body(map.as.items[2 * index], map.as.items[2 * index + 1]);
      return body(make_string(view(map.as.members[index].name)), map.as.members[index].value);
    });
  }
}

template <class Body>
void for_each_item(const Value& list, Body&& body) {
  if (list.kind != GRAFT_LIST) refuse_kind(list, "a list");
  for (size_t index = 0; index < list.size; ++index) within(index, [&] { body(list.as.items[index]); });
}

inline Value make_pairs(std::span<const Value> keys_and_values) {
  Value pairs = make_list(keys_and_values);
  pairs.kind = GRAFT_PAIRS;
  return pairs;
}

// Empty unless the member is a string.
inline std::string_view text_of(const Value& map, std::string_view name) {
  const Value& found = get(map, name);
  return found.kind == GRAFT_STRING ? view(found) : std::string_view();
}

inline int64_t integer_of(const Value& map, std::string_view name, int64_t otherwise = 0) {
  const Value& found = get(map, name);
  return found.kind == GRAFT_INT ? found.as.integer : otherwise;
}

}  // namespace graft::registry
