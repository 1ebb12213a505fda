// Properties that were read over Bolt, in the form that Streams events give them.
#pragma once

#include "graft/arena.hpp"

namespace graft::neo4j {

// Temporals become Java's text for them, and points and durations become maps.
Value streams_value(const Value& value, Arena arena);

// Such as LocalDate or String[].
std::string_view java_type(const Value& value, Arena arena);

}  // namespace graft::neo4j
