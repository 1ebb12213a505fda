#include "json_payload.hpp"

#include <fmt/format.h>

#include <cfloat>
#include <cmath>

#include "graft/error.hpp"
#include "json_schema.hpp"
#include "plugins/support/base64.hpp"
#include "plugins/support/decimal.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/schemas.hpp"
#include "plugins/support/temporal.hpp"

namespace graft::converters {
namespace {

Error mismatch(std::string_view path, std::string_view found, const Schema& schema) {
  return bad_record(fmt::format("{} is {}, but its schema says {}", path, found, type_name(schema)));
}

std::string_view json_kind(const Value& json) {
  return json.kind == GRAFT_DECIMAL ? "a number that is no 64-bit integer" : kind_name(json);
}

Value whole_millis(int64_t seconds, int64_t nanos) {
  int64_t millis = 0;
  if (nanos % nanos_per_milli != 0 || __builtin_mul_overflow(seconds, 1000, &millis) ||
      __builtin_add_overflow(millis, nanos / nanos_per_milli, &millis)) {
    throw bad_record("a time does not fit its schema, which holds 64 bits of whole milliseconds");
  }
  return make_int(millis);
}

// Fields mostly come in the order of their schema.
const Schema* field_schema(const Schema& schema, std::string_view name, size_t likely) {
  const auto all = fields(schema);
  if (likely < all.size() && view(all[likely].name) == name) return all[likely].schema;
  const auto found = std::ranges::find(all, name, [](const graft_field& field) { return view(field.name); });
  return found != all.end() ? found->schema : schema.items;
}

}  // namespace

std::string PayloadReader::Path::text() const {
  if (parent == nullptr) return std::string(name);
  return name.empty() ? fmt::format("{}[{}]", parent->text(), index) : fmt::format("{}.{:.64}", parent->text(), name);
}

Value PayloadReader::read(std::string_view name, const Value& json, const Schema& schema) {
  return typed(json, schema, {nullptr, name});
}

Value PayloadReader::typed(const Value& json, const Schema& schema, const Path& path) {
  if (!is_null(json)) {
    constexpr int64_t earned_by_a_value = 32;
    allowance_ += earned_by_a_value;
    return with_schema(content(json, schema, path), &schema);
  }
  return without_value(schema, rules_.null_takes_default, path);
}

Value PayloadReader::without_value(const Schema& schema, bool takes_default, const Path& path) {
  if (!is_null(schema.fallback) && (takes_default || schema.optional == 0)) {
    spend_on(schema.fallback);
    return schema.fallback;
  }
  if (schema.optional == 0) throw bad_record(path.text() + " is missing or null, but its schema is not optional");
  return with_schema(null_value, &schema);
}

Value PayloadReader::content(const Value& json, const Schema& schema, const Path& path) {
  const auto require = [&](bool fits) {
    if (!fits) throw mismatch(path.text(), json_kind(json), schema);
  };
  switch (schema.type) {
    case GRAFT_SCHEMA_BOOLEAN:
      require(json.kind == GRAFT_BOOL);
      return json;
    case GRAFT_SCHEMA_STRING:
      require(json.kind == GRAFT_STRING);
      return json;
    case GRAFT_SCHEMA_FLOAT32:
    case GRAFT_SCHEMA_FLOAT64: {
      const auto number = as_float(json);
      require(number.has_value());
      // Java prints the largest float as a number slightly above it.
      const bool overflows = std::isfinite(*number) && std::abs(*number) > FLT_MAX * (1.0 + FLT_EPSILON);
      if (schema.type == GRAFT_SCHEMA_FLOAT32 && overflows) throw mismatch(path.text(), "out of range", schema);
      return make_float(*number);
    }
    case GRAFT_SCHEMA_BYTES:
      return read_bytes(json, schema, path);
    case GRAFT_SCHEMA_ARRAY: {
      require(json.kind == GRAFT_LIST);
      const auto all = arena_.copy(items(json));
      for (size_t index = 0; index < all.size(); ++index)
        all[index] = typed(all[index], *schema.items, {&path, {}, index});
      return make_list(all);
    }
    case GRAFT_SCHEMA_MAP:
      require(json.kind == GRAFT_LIST || (json.kind == GRAFT_MAP && schema.keys->type == GRAFT_SCHEMA_STRING));
      return read_map(json, schema, path);
    case GRAFT_SCHEMA_STRUCT:
      require(json.kind == GRAFT_MAP);
      return read_struct(json, schema, path);
    default:
      require(json.kind == GRAFT_INT);
      return read_integer(json, schema, path);
  }
}

Value PayloadReader::read_struct(const Value& json, const Schema& schema, const Path& path) {
  const auto given = members(json);
  spend(schema.field_count);
  const auto all = arena_.allocate<Member>(schema.field_count);
  const bool is_in_order = std::ranges::equal(given, fields(schema), [](const Member& each, const graft_field& field) {
    return view(each.name) == view(field.name);
  });
  constexpr size_t comparisons_worth_a_value = 256;
  if (!is_in_order) spend(static_cast<int64_t>(given.size() * all.size() / comparisons_worth_a_value));
  size_t used = 0;
  for (size_t index = 0; index < all.size(); ++index) {
    const graft_field& field = schema.fields[index];
    const Value* found = is_in_order ? &given[index].value : find(given, view(field.name));
    used += found != nullptr ? 1 : 0;
    const Path place{&path, view(field.name)};
    all[index] = {field.name, found != nullptr ? typed(*found, *field.schema, place)
                                               : without_value(*field.schema, rules_.absent_takes_default, place)};
  }
  if (used < given.size()) check_undeclared(json, schema, path);
  return make_map(all);
}

void PayloadReader::check_undeclared(const Value& json, const Schema& schema, const Path& path) {
  for (const Member& each : members(json)) {
    if (is_null(each.value) || field_schema(schema, view(each.name), 0) != nullptr) continue;
    dropped_members_ = true;
    if (rules_.drops_undeclared) return;
    throw bad_record(Path{&path, view(each.name)}.text() + " is not declared by its schema, and would be lost");
  }
}

Value PayloadReader::read_map(const Value& json, const Schema& schema, const Path& path) {
  if (json.kind == GRAFT_MAP) {
    const auto all = arena_.copy(members(json));
    for (size_t index = 0; index < all.size(); ++index) {
      all[index].value = typed(all[index].value, *schema.items, {&path, {}, index});
    }
    return make_map(all);
  }
  const auto pairs = arena_.allocate<Value>(size_t{json.size} * 2);
  for (size_t index = 0; index < json.size; ++index) {
    const Path place{&path, {}, index};
    const auto pair = items(json.as.items[index]);
    if (pair.size() != 2) throw bad_record(place.text() + " must be a list of a key and a value");
    pairs[2 * index] = typed(pair[0], *schema.keys, place);
    pairs[2 * index + 1] = typed(pair[1], *schema.items, place);
  }
  Value map = make_list(pairs);
  map.kind = GRAFT_PAIRS;
  return map;
}

Value PayloadReader::read_integer(const Value& json, const Schema& schema, const Path& path) const {
  const int64_t number = json.as.integer;
  const int64_t above_sign = number >> ((8U << (schema.type - GRAFT_SCHEMA_INT8)) - 1);
  if (above_sign != 0 && above_sign != -1) throw mismatch(path.text(), "out of range", schema);
  const std::string_view name = view(schema.name);
  if (name == date_schema_name) return make_integral(GRAFT_DATE, number);
  if (name == timestamp_schema_name) return moment_from_millis(GRAFT_LOCAL_DATE_TIME, number, arena_);
  if (name != time_schema_name) return json;
  if (number < 0 || number >= seconds_per_day * 1000)
    throw bad_record(path.text() + " is not a time of day in milliseconds");
  return make_integral(GRAFT_LOCAL_TIME, number * nanos_per_milli);
}

Value PayloadReader::read_bytes(const Value& json, const Schema& schema, const Path& path) const {
  const bool is_decimal = view(schema.name) == decimal_schema_name;
  if (is_decimal && (json.kind == GRAFT_INT || json.kind == GRAFT_DECIMAL)) {
    return make_decimal(arena_.copy(plain_decimal(to_json(json))));
  }
  if (json.kind != GRAFT_STRING) throw mismatch(path.text(), json_kind(json), schema);
  const auto bytes = decode_base64(view(json), arena_);
  if (!bytes) throw mismatch(path.text(), "a string that is not base64", schema);
  return is_decimal ? make_decimal(arena_.copy(decimal_from_bytes(*bytes, scale_of(schema)))) : make_bytes(*bytes);
}

void PayloadReader::spend(int64_t values) {
  allowance_ -= values;
  if (allowance_ < 0)
    throw bad_record("the schema's defaults and absent fields add over a million values to the payload");
}

void PayloadReader::spend_on(const Value& fallback) {
  spend(1 + static_cast<int64_t>(fallback.size / sizeof(Member)));
  for (const Value& item : items(fallback)) spend_on(item);
  for (const Member& each : members(fallback)) spend_on(each.value);
}

Value payload_to_json(const Value& value, const Schema* declared, PayloadFormat format, Arena arena) {
  const Schema* schema = value.schema != nullptr ? value.schema : declared;
  if (schema == nullptr) return value;
  const std::string_view name = view(schema->name);
  Value json = value;
  if (is_null(value)) {
    if (!is_null(schema->fallback) && (format.null_takes_default || schema->optional == 0)) {
      return payload_to_json(schema->fallback, schema, format, arena);
    }
    if (schema->optional == 0) throw bad_record("a value is null, but its schema is not optional");
  } else if (value.kind == GRAFT_MAP) {
    const auto all = arena.copy(members(value));
    for (size_t index = 0; index < all.size(); ++index) {
      all[index].value =
          payload_to_json(all[index].value, field_schema(*schema, view(all[index].name), index), format, arena);
    }
    json.as.members = all.data();
  } else if (value.kind == GRAFT_LIST || value.kind == GRAFT_PAIRS) {
    const auto all = arena.copy(items(value));
    for (size_t index = 0; index < all.size(); ++index) {
      const bool is_key = value.kind == GRAFT_PAIRS && index % 2 == 0;
      all[index] = payload_to_json(all[index], is_key ? schema->keys : schema->items, format, arena);
    }
    json.as.items = all.data();
  } else if (value.kind == GRAFT_DECIMAL && name == decimal_schema_name && !format.numeric_decimals) {
    json = make_bytes(arena.copy(decimal_to_bytes(view(value), scale_of(*schema))));
  } else if (value.kind == GRAFT_DATE && name == date_schema_name) {
    json = make_int(value.as.integer);
  } else if (value.kind == GRAFT_LOCAL_TIME && name == time_schema_name) {
    json = whole_millis(0, value.as.integer);
  } else if ((value.kind == GRAFT_LOCAL_DATE_TIME || value.kind == GRAFT_DATE_TIME) && name == timestamp_schema_name) {
    json = whole_millis(value.as.moment->seconds, value.as.moment->nanos);
  }
  return json;
}

}  // namespace graft::converters
