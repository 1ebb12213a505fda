// A JSON Schema, compiled as far as it says what type a value has.
#pragma once

#include <deque>

#include "plugins/registry/mapping/codec.hpp"
#include "plugins/registry/mapping/fields.hpp"
#include "plugins/registry/mapping/scalars.hpp"

namespace graft::registry::json_schema {

// Of the struct that a union is read as.
inline constexpr std::string_view union_name = "io.confluent.connect.json.OneOf";

enum class Kind : uint8_t {
  any,
  null,
  boolean,
  integer,
  number,
  string,
  array,
  object,
  pairs,     // an array of objects that stands for a map
  nullable,  // null, or its one branch
  choice,
};

struct Node;

struct Property {
  Text name;
  const Node* type;
  bool is_required;
  Value fallback;
  size_t fallback_cost = 0;
};

struct Node {
  Kind kind = Kind::any;
  bool is_bytes = false;
  bool is_decimal = false;
  bool is_closed = false;  // an object that may have no other properties
  const Schema* schema = nullptr;
  TimeUnit time;
  const Node* items = nullptr;  // also an object's other properties; null for anything
  std::vector<Property> properties;
  FieldNames names;
  std::vector<const Node*> branches;     // but for null
  std::span<const Member> blank_choice;  // empty if unions are flattened
  std::span<const Value> constants;      // from const or enum; they only tell a union's branches apart
  std::string_view title;
};

struct Mapping {
  bool flattens_unions = false;
  bool null_takes_default = false;
  bool has_numeric_decimals = false;
  bool is_open = true;
};

struct Plan {
  // Throws bad_record.
  Plan(const SchemaSource& source, Mapping mapping);

  ArenaStorage storage;
  std::deque<Node> nodes;
  const Node* root = nullptr;
};

// From JSON that was parsed from `size` bytes with its numbers as written. Without a node, any JSON is taken.
Value from_json(const Node* node, const Value& json, size_t size, Mapping mapping, Arena arena);

// The reverse: what append_json then writes as the schema wants it.
Value to_json(const Node& node, const Value& value, Arena arena);

std::string describe(const Schema* schema, Mapping mapping);

}  // namespace graft::registry::json_schema
