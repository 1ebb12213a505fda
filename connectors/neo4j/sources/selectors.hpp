// What Neo4j's change data capture is asked for, from patterns such as (:Person{-ssn})-[:KNOWS]->().
#pragma once

#include <map>
#include <string>
#include <vector>

#include "graft/options.hpp"

namespace graft::neo4j {

struct ChangeSelector {
  std::vector<Member> fields;         // as db.cdc.query takes them
  std::vector<std::string> included;  // all, when empty
  std::vector<std::string> excluded;

  // The server gives what any selector matches, and does not say which.
  bool matches(const Value& event, const Value& metadata) const;
};

enum class KeyStrategy : uint8_t { whole_value, skip, element_id, entity_keys };

struct CaptureTopic {
  std::vector<ChangeSelector> selectors;
  KeyStrategy key = KeyStrategy::whole_value;
  bool has_only_event = false;
};

using CaptureTopics = std::map<std::string, CaptureTopic>;

// From the options topic.<name>.*, complaining of each that is wrong. Selectors point into the arena and the settings.
CaptureTopics read_capture_topics(const Settings& settings, Arena arena);

// A comma-separated list. Throws std::invalid_argument.
std::vector<ChangeSelector> parse_selectors(std::string_view patterns, Arena arena);

}  // namespace graft::neo4j
