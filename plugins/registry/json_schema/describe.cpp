// From a Kafka Connect schema to a JSON Schema, with the connect.* keywords of Confluent's converter.
#include "plan.hpp"
#include "plugins/converters/json_payload.hpp"
#include "plugins/registry/mapping/connect_schemas.hpp"
#include "plugins/support/json.hpp"

namespace graft::registry::json_schema {
namespace {

struct TypeName {
  std::string_view json;
  std::string_view connect;
};

// From GRAFT_SCHEMA_BOOLEAN on.
constexpr std::array<TypeName, GRAFT_SCHEMA_STRUCT> type_names{{
    {"boolean"},
    {"integer", "int8"},
    {"integer", "int16"},
    {"integer", "int32"},
    {"integer", "int64"},
    {"number", "float32"},
    {"number", "float64"},
    {"string"},
    {"string", "bytes"},
    {"array"},
    {"object", "map"},
    {"object"},
}};

class Describer {
 public:
  explicit Describer(Mapping mapping) : mapping_(mapping) {}

  JsonObject type(const Schema* schema) const {
    JsonObject json(arena_);
    if (schema == nullptr) return json;
    if (schema->optional != 0) {
      const Value null = JsonObject(arena_).add("type", "null").value();
      json.add("oneOf", make_list(arena_.array({null, required_type(*schema).value()})));
    } else {
      json = required_type(*schema);
    }
    if (is_null(schema->fallback)) return json;
    return json.add("default", converters::payload_to_json(schema->fallback, schema,
                                                           {true, mapping_.has_numeric_decimals}, arena_));
  }

 private:
  JsonObject required_type(const Schema& schema) const {
    auto [name, connect_name] = type_names.at(schema.type - GRAFT_SCHEMA_BOOLEAN);
    const bool is_map = schema.type == GRAFT_SCHEMA_MAP;
    const bool is_pairs = is_map && !has_text_keys(schema);
    if (is_pairs) name = "array";
    if (view(schema.name) == decimal_schema_name && mapping_.has_numeric_decimals) name = "number";
    JsonObject json(arena_);
    json.add("type", name);
    if (schema.name.size != 0) json.add("title", view(schema.name));
    if (schema.doc.size != 0) json.add("description", view(schema.doc));
    if (schema.version != 0) json.add("connect.version", make_int(schema.version));
    if (!connect_name.empty()) json.add("connect.type", connect_name);
    if (!is_null(schema.parameters)) json.add("connect.parameters", schema.parameters);
    if (schema.type == GRAFT_SCHEMA_ARRAY) json.add("items", type(schema.items).value());
    if (schema.type == GRAFT_SCHEMA_STRUCT) json.add("properties", properties(fields(schema)));
    if (schema.type == GRAFT_SCHEMA_STRUCT && !mapping_.is_open) json.add("additionalProperties", make_bool(false));
    if (is_pairs) {
      const std::array<graft_field, 2> both{{{text("key"), schema.keys}, {text("value"), schema.items}}};
      json.add("items", JsonObject(arena_).add("type", "object").add("properties", properties(both)).value());
    } else if (is_map) {
      json.add("additionalProperties", type(schema.items).value());
    }
    return json;
  }

  Value properties(std::span<const graft_field> all) const {
    JsonObject json(arena_);
    for (const graft_field& field : all) {
      json.add(view(field.name), type(field.schema).add("connect.index", make_int(&field - all.data())).value());
    }
    return json.value();
  }

  Mapping mapping_;
  ArenaStorage storage_;
  Arena arena_ = storage_.arena();
};

}  // namespace

std::string describe(const Schema* schema, Mapping mapping) {
  // The schema that allows anything would be the subject's for good.
  if (schema == nullptr) {
    refuse(
        "it has no schema to register. Register one and set the converter's use.latest.version=true, or use "
        "AvroConverter or JsonConverter");
  }
  Describer describer(mapping);
  return graft::to_json(describer.type(schema).value());
}

}  // namespace graft::registry::json_schema
