#include "json_schema.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>

#include "graft/error.hpp"
#include "graft/outputs.hpp"
#include "json_payload.hpp"
#include "plugins/support/schemas.hpp"

namespace graft::converters {
namespace {

// From GRAFT_SCHEMA_BOOLEAN on.
constexpr std::array<std::string_view, GRAFT_SCHEMA_STRUCT> type_names{
    "boolean", "int8", "int16", "int32", "int64", "float", "double", "string", "bytes", "array", "map", "struct"};

const Value& attribute(const Value& json, std::string_view name, uint32_t kind, bool is_required = false) {
  const Value& value = get(json, name);
  if (value.kind == kind || (is_null(value) && !is_required)) return value;
  throw bad_record(fmt::format("a schema's \"{}\" must be {}, and is {}", name, kind_name(Value{kind}),
                               is_null(value) ? "missing" : kind_name(value)));
}

Text text_attribute(const Value& json, std::string_view name) {
  const Value& value = attribute(json, name, GRAFT_STRING);
  return is_null(value) ? Text{} : text(view(value));
}

const Schema* part(const Value& json, std::string_view name, Arena arena) {
  return schema_from_json(attribute(json, name, GRAFT_MAP, true), arena);
}

void read_fields(const Value& json, Schema& schema, Arena arena) {
  const auto listed = items(attribute(json, "fields", GRAFT_LIST, true));
  const auto all = arena.allocate<graft_field>(listed.size());
  std::ranges::transform(listed, all.begin(), [&](const Value& field) {
    return graft_field{text(view(attribute(field, "field", GRAFT_STRING, true))), schema_from_json(field, arena)};
  });
  schema.fields = all.data();
  schema.field_count = static_cast<uint32_t>(all.size());
}

ArenaVector<Member> schema_members(const Schema& schema, bool numeric_decimals, Arena arena) {
  ArenaVector<Member> json(arena, 8);
  const auto add = [&](std::string_view name, const Value& value) { json.push_back(member(name, value)); };
  const auto add_part = [&](std::string_view name, const Schema* part) {
    if (part != nullptr) add(name, schema_to_json(*part, numeric_decimals, arena));
  };
  add("type", make_string(type_name(schema)));
  add_part("keys", schema.keys);
  add_part(schema.type == GRAFT_SCHEMA_MAP ? "values" : "items", schema.items);
  if (schema.type == GRAFT_SCHEMA_STRUCT) {
    const auto all = arena.allocate<Value>(schema.field_count);
    std::ranges::transform(fields(schema), all.begin(), [&](const graft_field& field) {
      auto described = schema_members(*field.schema, numeric_decimals, arena);
      described.push_back(member("field", make_string(view(field.name))));
      return make_map(described.span());
    });
    add("fields", make_list(all));
  }
  add("optional", make_bool(schema.optional != 0));
  if (!is_absent(schema.name)) add("name", make_string(view(schema.name)));
  if (schema.version != 0) add("version", make_int(schema.version));
  if (!is_absent(schema.doc)) add("doc", make_string(view(schema.doc)));
  if (!is_null(schema.parameters)) add("parameters", schema.parameters);
  if (!is_null(schema.fallback))
    add("default", payload_to_json(schema.fallback, &schema, {true, numeric_decimals}, arena));
  return json;
}

}  // namespace

const Schema* schema_from_json(const Value& json, Arena arena) {
  if (is_null(json)) return nullptr;
  const auto type = std::ranges::find(type_names, view(attribute(json, "type", GRAFT_STRING, true)));
  if (type == type_names.end()) {
    throw bad_record(fmt::format("a schema's \"type\" must be one of {}", fmt::join(type_names, ", ")));
  }
  Schema& schema = *arena.make(Schema{
      .type = static_cast<uint32_t>(type - type_names.begin()) + GRAFT_SCHEMA_BOOLEAN,
      .optional = static_cast<uint32_t>(attribute(json, "optional", GRAFT_BOOL).as.integer),
      .version = static_cast<int32_t>(attribute(json, "version", GRAFT_INT).as.integer),
      .name = text_attribute(json, "name"),
      .doc = text_attribute(json, "doc"),
      .parameters = attribute(json, "parameters", GRAFT_MAP),
  });
  for (const Member& parameter : members(schema.parameters)) {
    if (parameter.value.kind != GRAFT_STRING) throw bad_record("a schema's \"parameters\" must be strings");
  }
  if (schema.type == GRAFT_SCHEMA_ARRAY) schema.items = part(json, "items", arena);
  if (schema.type == GRAFT_SCHEMA_STRUCT) read_fields(json, schema, arena);
  if (schema.type == GRAFT_SCHEMA_MAP) {
    schema.keys = part(json, "keys", arena);
    schema.items = part(json, "values", arena);
  }
  if (const Value& fallback = get(json, "default"); !is_null(fallback)) {
    schema.fallback = PayloadReader({}, arena).read("a schema's default", fallback, schema);
  }
  return &schema;
}

Value schema_to_json(const Schema& schema, bool numeric_decimals, Arena arena) {
  return make_map(schema_members(schema, numeric_decimals, arena).span());
}

std::string_view type_name(const Schema& schema) { return type_names.at(schema.type - GRAFT_SCHEMA_BOOLEAN); }

int64_t scale_of(const Schema& schema) {
  const Value& parameter = get(schema.parameters, "scale");
  const std::string_view digits = parameter.kind == GRAFT_STRING ? view(parameter) : "";
  int32_t scale = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), scale);
  if (error != std::errc() || end != digits.end())
    throw bad_record("a Decimal schema needs an integer parameter \"scale\"");
  return scale;
}

}  // namespace graft::converters
