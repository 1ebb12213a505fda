// From a Kafka Connect schema to the Avro schema that Confluent's converter would register for it.
#include <fmt/format.h>

#include "plan.hpp"
#include "plugins/converters/json_payload.hpp"
#include "plugins/converters/json_schema.hpp"
#include "plugins/registry/mapping/connect_schemas.hpp"
#include "plugins/support/json.hpp"

namespace graft::registry::avro {
namespace {

// From GRAFT_SCHEMA_BOOLEAN on.
constexpr std::array<std::string_view, GRAFT_SCHEMA_STRUCT> avro_types{
    "boolean", "int", "int", "int", "long", "float", "double", "string", "bytes", "array", "map", "record"};

class Describer {
 public:
  explicit Describer(Mapping mapping) : mapping_(mapping) {}

  // A default must be of a union's first branch.
  Value type(const Schema* schema) {
    if (schema == nullptr) return anything();
    const Value plain = required_type(*schema);
    if (schema->optional == 0) return plain;
    return is_null(schema->fallback) ? nullable(plain) : make_list(arena_.array({plain, make_string("null")}));
  }

 private:
  JsonObject object(std::string_view type) const { return JsonObject(arena_).add("type", type); }
  Value nullable(const Value& type) const { return make_list(arena_.array({make_string("null"), type})); }
  Value reference(std::string_view name) const { return make_string(arena_.copy(name)); }

  // A name without a namespace would otherwise take that of the record around it.
  JsonObject record(std::string_view name) const {
    JsonObject json = object("record").add("name", last_part(name));
    if (name.contains('.')) return json.add("namespace", name.substr(0, name.rfind('.')));
    return has_namespace_ ? json.add("namespace", "") : json;
  }

  Value required_type(const Schema& schema) {
    const std::string_view base = avro_types.at(schema.type - GRAFT_SCHEMA_BOOLEAN);
    JsonObject json = object(base);
    if (schema.type == GRAFT_SCHEMA_STRUCT) {
      const auto [name, is_new] = names_.name(schema, wanted_name(schema));
      if (!is_new) return reference(name);
      json = record(name);
      has_namespace_ = has_namespace_ || name.contains('.');
      const auto all = arena_.allocate<Value>(schema.field_count);
      std::ranges::transform(fields(schema), all.begin(), [&](const graft_field& each) { return field(each); });
      json.add("fields", make_list(all));
    } else if (schema.type == GRAFT_SCHEMA_ARRAY) {
      json.add("items", type(schema.items));
    } else if (schema.type == GRAFT_SCHEMA_MAP) {
      json =
          has_text_keys(schema) ? json.add("values", type(schema.items)) : object("array").add("items", entry(schema));
    }
    add_attributes(json, schema);
    return json.size() == 1 ? make_string(base) : json.value();
  }

  std::string wanted_name(const Schema& schema) const {
    return valid_full_name(schema.name.size == 0 ? default_record_name : view(schema.name), mapping_.scrubs_names);
  }

  Value entry(const Schema& map) {
    const auto [name, is_new] = names_.name(map, std::string(map_entry_name));
    if (!is_new) return reference(name);
    has_namespace_ = true;
    const auto both = arena_.array({field({text("key"), map.keys}), field({text("value"), map.items})});
    JsonObject json = record(name).add("fields", make_list(both));
    return (name == map_entry_name ? json : json.add("connect.internal.type", "MapEntry")).value();
  }

  Value field(const graft_field& field) {
    JsonObject json(arena_);
    json.add("name", valid_name(view(field.name), mapping_.scrubs_names)).add("type", type(field.schema));
    if (field.schema != nullptr && (field.schema->optional != 0 || !is_null(field.schema->fallback))) {
      json.add("default", default_of(*field.schema));
    }
    return json.value();
  }

  Value default_of(const Schema& schema) const {
    if (is_null(schema.fallback)) return null_value;
    return with_text_for_bytes(converters::payload_to_json(schema.fallback, &schema, {true, false}, arena_));
  }

  Value with_text_for_bytes(const Value& json) const {
    if (json.kind == GRAFT_LIST) {
      const auto all = arena_.copy(items(json));
      for (Value& item : all) item = with_text_for_bytes(item);
      return make_list(all);
    }
    if (json.kind == GRAFT_MAP) {
      const auto all = arena_.copy(members(json));
      for (Member& each : all) each.value = with_text_for_bytes(each.value);
      return make_map(all);
    }
    if (json.kind != GRAFT_BYTES) return json;
    std::string utf8;
    for (const unsigned char byte : view(json)) {
      if (byte >= 0x80) utf8 += static_cast<char>(0xC0U | (byte >> 6U));
      utf8 += static_cast<char>(byte >= 0x80 ? byte & 0xBFU : byte);
    }
    return reference(utf8);
  }

  void add_attributes(JsonObject& json, const Schema& schema) const {
    const std::string_view name = view(schema.name);
    const bool is_decimal = schema.type == GRAFT_SCHEMA_BYTES && name == decimal_schema_name;
    const int64_t scale = is_decimal ? converters::scale_of(schema) : 0;
    if (is_decimal) json.add("scale", make_int(scale)).add("precision", make_int(precision_of(schema, scale)));
    if (mapping_.has_connect_metadata) {
      if (schema.doc.size != 0) json.add("connect.doc", view(schema.doc));
      if (schema.version != 0) json.add("connect.version", make_int(schema.version));
      if (!is_null(schema.parameters)) json.add("connect.parameters", schema.parameters);
      if (!is_null(schema.fallback)) json.add("connect.default", default_of(schema));
      if (!name.empty()) json.add("connect.name", name);
      if (schema.type == GRAFT_SCHEMA_INT8 || schema.type == GRAFT_SCHEMA_INT16) {
        json.add("connect.type", converters::type_name(schema));
      }
    }
    if (is_decimal) json.add("logicalType", "decimal");
    if (name == date_schema_name) json.add("logicalType", "date");
    if (name == time_schema_name) json.add("logicalType", "time-millis");
    if (name == timestamp_schema_name) json.add("logicalType", "timestamp-millis");
  }

  static int64_t precision_of(const Schema& decimal, int64_t scale) {
    const std::string_view digits = text_of(decimal.parameters, "connect.decimal.precision");
    int64_t precision = 64;
    std::from_chars(digits.data(), digits.data() + digits.size(), precision);
    return std::max(precision, scale);
  }

  Value anything() {
    if (std::exchange(has_anything_, true)) return make_string(anything_name);
    has_namespace_ = true;
    const Value self = make_string("Anything");
    const auto field = [&](std::string_view name, const Value& type) {
      return JsonObject(arena_).add("name", name).add("type", type);
    };
    const auto parts = arena_.array({field("key", self).value(), field("value", self).value()});
    const std::string entry_name = names_.name({}, std::string(map_entry_name)).name;
    const Value entry = object("record").add("name", last_part(entry_name)).add("fields", make_list(parts)).value();
    const auto all = arena_.allocate<Value>(anything_fields.size());
    std::ranges::transform(anything_fields, all.begin(), [&](std::string_view name) {
      const bool is_list = name == "array" || name == "map";
      const Value type =
          is_list ? object("array").add("items", name == "map" ? entry : self).value() : make_string(name);
      return field(name, nullable(type)).add("default", null_value).value();
    });
    return record(anything_name).add("fields", make_list(all)).value();
  }

  Mapping mapping_;
  ArenaStorage storage_;
  Arena arena_ = storage_.arena();
  TypeNames names_;
  bool has_anything_ = false;
  bool has_namespace_ = false;
};

}  // namespace

std::string describe(const Schema* schema, Mapping mapping) {
  Describer describer(mapping);
  return to_json(describer.type(schema));
}

}  // namespace graft::registry::avro
