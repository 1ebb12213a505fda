// An Avro schema, compiled: names are resolved, and each type knows its Kafka Connect schema.
#pragma once

#include <deque>
#include <optional>

#include "plugins/registry/mapping/codec.hpp"
#include "plugins/registry/mapping/fields.hpp"
#include "plugins/registry/mapping/scalars.hpp"

namespace graft::registry::avro {

inline constexpr std::string_view default_record_name = "io.confluent.connect.avro.ConnectDefault";
inline constexpr std::string_view map_entry_name = "io.confluent.connect.avro.MapEntry";
inline constexpr std::string_view union_name = "io.confluent.connect.avro.Union";

// The record in which Confluent's converter writes a value without a schema. At most one of its fields is not null.
inline constexpr std::string_view anything_name = "io.confluent.connect.avro.Anything";
enum class Anything : uint8_t { boolean, bytes, float64, float32, int32, int64, string, array, map };
inline constexpr std::array<std::string_view, 9> anything_fields{"boolean", "bytes",  "double", "float", "int",
                                                                 "long",    "string", "array",  "map"};

enum class Op : uint8_t {
  null,
  boolean,
  int32,
  int64,
  float32,
  float64,
  bytes,
  string,
  fixed,
  enumeration,
  array,
  map,
  record,
  pairs,     // an array of records that stands for a map
  nullable,  // a union with one branch that is not null
  choice,    // any other union
  anything,
};

// Up to Op::record.
inline constexpr std::array<std::string_view, 13> type_names{
    "null", "boolean", "int", "long", "float", "double", "bytes", "string", "fixed", "enum", "array", "map", "record"};

struct Node;

struct Field {
  Text name;
  const Node* type;
  Value instead_of_null;                          // null unless nulls take the default
  std::optional<std::string_view> default_bytes;  // as written
};

struct Node {
  Op op = Op::null;
  bool is_decimal = false;
  bool is_read_as_time = false;
  bool is_complete = true;  // a record is not while its fields are being compiled
  const Schema* schema = nullptr;
  TimeUnit time;
  int64_t size = 0;  // of a fixed
  int64_t scale = 0;
  int64_t precision = 0;
  const Node* items = nullptr;  // also the values of a map, and the branch of a nullable
  std::vector<Field> fields;
  std::vector<const Node*> branches;
  std::span<const Member> blank_choice;  // a null for each branch but the null one; empty if unions are flattened
  size_t null_branch = FieldNames::none;
  size_t default_symbol = FieldNames::none;
  FieldNames names;  // of the fields or symbols
  std::string_view name;
};

struct Mapping {
  bool flattens_unions = false;
  bool null_takes_default = false;
  bool reads_all_times = false;
  bool has_full_branch_names = false;
  bool has_connect_metadata = true;
  bool scrubs_names = false;
};

struct Plan {
  // Throws bad_record.
  Plan(const SchemaSource& source, Mapping mapping);

  ArenaStorage storage;
  std::deque<Node> nodes;
  const Node* root = nullptr;
};

// All of the bytes must be the one value.
Value read(const Node& node, std::string_view bytes, Arena arena);

enum class Writing : uint8_t {
  data,
  schema_default,  // a field's default, in which bytes are text
  evolved,         // a value of another version of the schema, which may have fields and symbols that this lacks
};

void write(const Node& node, const Value& value, Writing writing, std::string& out, Arena arena);

// The Avro schema for a Kafka Connect schema, or for null.
std::string describe(const Schema* schema, Mapping mapping);

}  // namespace graft::registry::avro
