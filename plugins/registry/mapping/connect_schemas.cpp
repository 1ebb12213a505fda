#include "connect_schemas.hpp"

#include <fmt/format.h>

#include "fields.hpp"
#include "plugins/support/json.hpp"
#include "wire.hpp"

namespace graft::registry {
namespace {

constexpr Schema date_schema{.type = GRAFT_SCHEMA_INT32, .version = 1, .name = text(date_schema_name)};
constexpr Schema time_schema{.type = GRAFT_SCHEMA_INT32, .version = 1, .name = text(time_schema_name)};
constexpr Schema timestamp_schema{.type = GRAFT_SCHEMA_INT64, .version = 1, .name = text(timestamp_schema_name)};

void append_sized(std::string& out, std::string_view content) {
  append_varint(out, content.size());
  out += content;
}

void append_parts(std::string& out, const Schema* schema, int depth) {
  out.push_back(static_cast<char>(schema == nullptr ? 0 : 2 * schema->type + (schema->optional != 0 ? 1 : 0)));
  if (schema == nullptr) return;
  const bool is_bare = schema->version == 0 && schema->name.size == 0 && schema->doc.size == 0 &&
                       is_null(schema->parameters) && is_null(schema->fallback);
  out.push_back(is_bare ? '-' : '+');
  if (!is_bare) {
    append_varint(out, zigzag(schema->version));
    append_sized(out, view(schema->name));
    append_sized(out, view(schema->doc));
    append_json(out, schema->parameters);
    append_json(out, schema->fallback);
    out.push_back('\0');
  }
  if (schema->type < GRAFT_SCHEMA_ARRAY) return;
  depth = deeper(depth);
  append_parts(out, schema->keys, depth);
  append_parts(out, schema->items, depth);
  append_varint(out, schema->field_count);
  for (const graft_field& field : fields(*schema)) {
    append_sized(out, view(field.name));
    append_parts(out, field.schema, depth);
  }
}

}  // namespace

const Schema* SchemaMaker::make(Schema schema, std::span<const graft_field> fields) {
  Extent extent;
  const auto all = arena_.copy(fields);
  for (graft_field& field : all) field.schema = as_part(field.schema, extent);
  schema.fields = all.data();
  schema.field_count = static_cast<uint32_t>(all.size());
  if (schema.type == GRAFT_SCHEMA_MAP) schema.keys = as_part(schema.keys, extent);
  if (schema.type == GRAFT_SCHEMA_MAP || schema.type == GRAFT_SCHEMA_ARRAY)
    schema.items = as_part(schema.items, extent);
  return extents_.insert_or_assign(arena_.make(schema), extent).first->first;
}

const Schema* SchemaMaker::as_part(const Schema* part, Extent& whole) {
  constexpr Extent largest{.parts = 100'000, .height = 64};
  // A part may hold anything, which Kafka Connect has no schema for.
  if (part == nullptr) part = &optional_schema<GRAFT_SCHEMA_STRUCT>;
  Extent own = extents_[part];
  if (own.parts > 1 && (whole.parts + own.parts > largest.parts || own.height >= largest.height)) {
    part = arena_.make(Schema{.type = GRAFT_SCHEMA_STRUCT, .optional = part->optional, .name = part->name});
    own = {};
  }
  whole = {whole.parts + own.parts, std::max(whole.height, own.height + 1)};
  return part;
}

const Schema* SchemaMaker::variant(const Schema* original, const Schema& changed) {
  const Extent extent = extents_[original];
  return extents_.insert_or_assign(arena_.make(changed), extent).first->first;
}

const Schema* SchemaMaker::optional(const Schema* schema) {
  if (schema == nullptr || schema->optional != 0) return schema;
  Schema changed = *schema;
  changed.optional = 1;
  return variant(schema, changed);
}

const Schema* SchemaMaker::with_default(const Schema* schema, const Value& fallback) {
  if (schema == nullptr || is_null(fallback)) return schema;
  Schema changed = *schema;
  changed.fallback = fallback;
  return variant(schema, changed);
}

const Schema* SchemaMaker::decimal(int64_t scale) {
  const auto parameters = arena_.array({member("scale", make_string(arena_.copy(std::to_string(scale))))});
  return make({.type = GRAFT_SCHEMA_BYTES,
               .version = 1,
               .name = text(decimal_schema_name),
               .parameters = make_map(parameters)});
}

const Schema* SchemaMaker::of_time(uint32_t kind) {
  return kind == GRAFT_DATE ? &date_schema : kind == GRAFT_LOCAL_TIME ? &time_schema : &timestamp_schema;
}

std::span<Member> blank_members(const Schema& schema, Arena arena) {
  const auto all = arena.allocate<Member>(schema.field_count);
  std::ranges::transform(fields(schema), all.begin(), [](const graft_field& field) {
    return Member{field.name, with_schema(null_value, field.schema)};
  });
  return all;
}

Value connect_parameters(const Value& json) {
  const Value& parameters = get(json, "connect.parameters");
  const auto is_text = [](const Member& each) { return each.value.kind == GRAFT_STRING; };
  return parameters.kind == GRAFT_MAP && std::ranges::all_of(members(parameters), is_text) ? parameters : null_value;
}

TimeUnit time_unit_of(std::string_view schema_name) {
  for (const uint32_t kind : {GRAFT_DATE, GRAFT_LOCAL_TIME, GRAFT_LOCAL_DATE_TIME}) {
    if (schema_name == view(SchemaMaker::of_time(kind)->name)) return {kind};
  }
  return {};
}

const Schema* schema_or_guess(const Value& value) {
  static constexpr std::array<const Schema*, GRAFT_BYTES + 1> guesses{nullptr,
                                                                      &required_schema<GRAFT_SCHEMA_BOOLEAN>,
                                                                      &required_schema<GRAFT_SCHEMA_INT64>,
                                                                      &required_schema<GRAFT_SCHEMA_FLOAT64>,
                                                                      &required_schema<GRAFT_SCHEMA_STRING>,
                                                                      &required_schema<GRAFT_SCHEMA_BYTES>};
  return value.schema != nullptr || value.kind >= guesses.size() ? value.schema : guesses[value.kind];
}

void append_fingerprint(std::string& out, const Schema* schema) { append_parts(out, schema, 0); }

TypeNames::Named TypeNames::name(const Schema& schema, const std::string& wanted) {
  Schema own = schema;
  own.optional = 0;
  own.fallback = {};
  std::string fingerprint;
  append_fingerprint(fingerprint, &own);
  const auto [entry, is_new] = by_fingerprint_.try_emplace(fingerprint, wanted);
  if (is_new) {
    while (uses_.contains(entry->second)) entry->second = wanted + std::to_string(++uses_[wanted]);
    uses_[entry->second] = 1;
  }
  return {entry->second, is_new};
}

std::string valid_full_name(std::string_view name, bool may_scrub) {
  std::string valid;
  for (const auto part : std::views::split(name, '.')) {
    valid += (valid.empty() ? "" : ".") + valid_name(std::string_view(part), may_scrub);
  }
  return valid;
}

}  // namespace graft::registry
