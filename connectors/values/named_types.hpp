// The encodings by which Neo4j's source connector and Protobuf carry types that Kafka Connect lacks.
#pragma once

#include <optional>

#include "graft/arena.hpp"

namespace graft::neo4j {

// What a value stands for by its schema, or else the value itself. Looks at no child's schema.
Value from_named_type(const Value& value, Arena arena);

// The content of an EXTENDED wrapper such as {"type": "I64", "I64": 7}; nothing if this is not one.
std::optional<Value> from_wrapper(const Value& value, Arena arena);

// From {months, days, seconds, nanoseconds} and {dimension, srid, x, y, z}; nothing for another shape.
std::optional<Value> from_duration_struct(const Value& value, Arena arena);
std::optional<Value> from_point_struct(const Value& value, Arena arena);

// From a Java class name such as LocalDate; GRAFT_NULL for any other.
uint32_t temporal_kind(std::string_view java_name);

// From the form in which JSON carries that kind; nothing if the value is not in it.
std::optional<Value> as_kind(uint32_t kind, const Value& value, Arena arena);

}  // namespace graft::neo4j
