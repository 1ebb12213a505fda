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

// `element` is as a sink's `scan` gives it. A relationship that it gives by keys is one that came into the target
// without its source id. Its `id` only names it in the report.
std::string element_row(const Change& element, Leeway leeway);

// For a record of the source that cannot get through to the target.
std::string refusal_row(std::string_view record_key, std::string_view reason);

// The start of a row, which is the same for rows about one element.
std::string_view key_of(std::string_view row);

// Such rows sort before all other relationships.
bool has_lost_its_id(std::string_view row);

enum class Entity : uint8_t { node, relationship, record };
enum class Aspect : uint8_t { label, type, start, end, property, refusal };

struct Element {
  explicit Element(std::string_view row);

  // Adds what another row says about the same element.
  void absorb(std::string_view row);

  // A row that sorts by the facts instead, the start by which it does, and the way back.
  std::string row_by_content() const;
  static std::string_view content_key_of(std::string_view row_by_content);
  static Element of_content(std::string_view row_by_content);

  Entity entity;
  std::string id;
  bool is_by_source_id;  // otherwise the id is the target's own
  Leeway leeway{true, true};
  // By aspect and name. Only labels and properties have names.
  std::map<std::pair<Aspect, std::string>, std::string> facts;
};

}  // namespace graft::core
