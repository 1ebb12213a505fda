// Gives Neo4j's values the forms and schemas in which its source connector publishes them.
#pragma once

#include "graft/arena.hpp"

namespace graft::neo4j {

// EXTENDED wraps each property in a struct that names its type. COMPACT leaves that to the schema.
enum class PayloadMode : uint8_t { extended, compact };

// Every schema is optional. Results point into the input and the arena.
class PayloadWriter {
 public:
  PayloadWriter(PayloadMode mode, Arena arena) : mode_(mode), arena_(arena) {}

  // A map becomes a struct, and so does a list whose items differ in type.
  Value value(const Value& value) const;

  // The properties of two states of one element, under one schema.
  std::array<Value, 2> properties(const Value& before, const Value& after) const;

  // A list of maps as an array of structs that have the fields of all.
  Value structs(std::span<const Value> maps) const;

  // Each of the members has a schema.
  Value structure(std::span<const Member> members) const;
  Value structure(std::initializer_list<Member> members) const { return structure(arena_.array(members)); }

  // Never wrapped.
  Value compact(const Value& value) const;

 private:
  Value wrapped(const Value& content, uint32_t kind, bool is_list) const;
  Value array(std::span<const Value> items, const Schema* item_schema) const;
  Value indexed(std::span<const Value> items) const;

  PayloadMode mode_;
  Arena arena_;
};

}  // namespace graft::neo4j
