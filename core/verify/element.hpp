// Nodes and relationships as rows of bytes, which sort by what the element is known by.
#pragma once

#include <graft/change.hpp>
#include <map>
#include <string>

namespace graft::core {

// What else the target may have without that being drift.
struct Leeway {
  bool labels = false;
  bool properties = false;
};

// `element` is as a sink's `scan` gives it.
std::string element_row(const Change& element, Leeway leeway);

// For a record of the source that cannot get through to the target.
std::string refusal_row(std::string_view record_key, std::string_view reason);

// The start of a row, which is the same for rows about one element.
std::string_view key_of(std::string_view row);

enum class Entity : uint8_t { node, relationship, record };
enum class Aspect : uint8_t { label, type, start, end, property, refusal };

struct Element {
  explicit Element(std::string_view row);

  // Adds what another row says about the same element.
  void absorb(std::string_view row);

  Entity entity;
  std::string id;
  bool is_by_source_id;  // otherwise the id is the target's own
  Leeway leeway{true, true};
  // By aspect and name. Only labels and properties have names.
  std::map<std::pair<Aspect, std::string>, std::string> facts;
};

}  // namespace graft::core
