// What Neptune's data model makes of labels, names and values. Pure functions.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "connectors/graph/plan.hpp"

namespace graft::neptune {

// What a stored value no longer says.
enum Loss : uint8_t { list_order, list_duplicates, empty_list, time_zone, submilliseconds, type_of_text, loss_count };

inline constexpr std::array<std::string_view, loss_count> loss_counters{
    "lost_list_order", "lost_list_duplicates", "lost_empty_lists",
    "lost_time_zones", "lost_submilliseconds", "values_stored_as_text"};

using Losses = std::array<int32_t, loss_count>;

struct ValueRule {
  bool has_sets = true;   // otherwise a vertex's list is JSON text, as an edge's always is
  bool has_dates = true;  // otherwise a date is ISO text
};

// Null for "no such property", a boolean, integer, float or string, a date-time in UTC of whole milliseconds, or, on a
// vertex, a set of these. Throws bad_record. The property must have passed graph::check_change.
Value stored_value(const Member& property, uint8_t entity, ValueRule rule, Arena arena, Losses& losses);
std::span<const Member> stored_properties(std::span<const Member> properties, uint8_t entity, ValueRule rule,
                                          Arena arena, Losses& losses);

// Sorts the values and drops repeats. Gives null for none, the value itself for one, and otherwise a list.
Value as_set(std::span<Value> values);

// A stored value as text, or a set of texts, that is the same whether this sink or neo4j-to-neptune stored it. That
// tool stores any value as Java spells it, or any text as the number that it spells.
Value as_loaded(const Value& stored, ValueRule rule, Arena arena);

// The label of a vertex that has none.
inline constexpr std::string_view no_label = "vertex";
inline constexpr std::string_view label_separator = "::";

// These throw bad_record for what cannot be stored.
void check_label(std::string_view label, uint8_t entity);
void check_text(std::string_view content, std::string_view what);

// A vertex's labels as Gremlin shows them, such as A::B, and back.
std::string joined_labels(const graph::NameSet& labels);
graph::NameSet split_labels(std::string_view joined);

}  // namespace graft::neptune
