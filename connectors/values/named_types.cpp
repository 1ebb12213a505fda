#include "named_types.hpp"

#include <fmt/format.h>

#include <utility>

#include "graft/error.hpp"
#include "plugins/support/base64.hpp"
#include "plugins/support/decimal.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/temporal.hpp"
#include "wrapped_types.hpp"

namespace graft::neo4j {
namespace {

// Nothing unless every one of them is an integer. Protobuf leaves out those that are zero.
template <size_t Count>
std::optional<std::array<int64_t, Count>> integers(const Value& map, const char* const (&names)[Count],
                                                   bool absent_is_zero) {
  std::array<int64_t, Count> numbers{};
  if (map.kind != GRAFT_MAP) return std::nullopt;
  for (size_t index = 0; index < Count; ++index) {
    const Value& number = get(map, names[index]);
    if (number.kind == GRAFT_INT) {
      numbers[index] = number.as.integer;
    } else if (!is_null(number) || !absent_is_zero) {
      return std::nullopt;
    }
  }
  return numbers;
}

Value require_kind(uint32_t kind, const Value& value, std::string_view type, Arena arena) {
  if (const auto converted = as_kind(kind, value, arena)) return *converted;
  throw bad_record(fmt::format("a value of type {} holds {} that cannot be read as {}", type, kind_name(value),
                               kind_name(Value{kind})));
}

std::optional<Value> from_protobuf(std::string_view name, const Value& value, Arena arena) {
  const auto is_below = [](int64_t number, int64_t limit) { return number >= 0 && number < limit; };
  if (name == "google.type.Date") {
    const auto parts = integers(value, {"year", "month", "day"}, true);
    if (parts) return make_date((*parts)[0], (*parts)[1], (*parts)[2]);
  } else if (name == "google.type.TimeOfDay") {
    const auto parts = integers(value, {"hours", "minutes", "seconds", "nanos"}, true);
    if (!parts) return std::nullopt;
    const auto [hours, minutes, seconds, nanos] = *parts;
    if (is_below(hours, 24) && is_below(minutes, 60) && is_below(seconds, 60) && is_below(nanos, nanos_per_second)) {
      return make_integral(GRAFT_LOCAL_TIME, (hours * 3600 + minutes * 60 + seconds) * nanos_per_second + nanos);
    }
  } else if (name == "google.protobuf.Timestamp") {
    const auto parts = integers(value, {"seconds", "nanos"}, true);
    if (parts && is_below((*parts)[1], nanos_per_second)) {
      return make_moment(GRAFT_LOCAL_DATE_TIME,
                         arena.make(graft_moment{(*parts)[0], static_cast<int32_t>((*parts)[1])}));
    }
  } else if (name == "confluent.type.Decimal") {
    const auto scale = integers(value, {"scale"}, true);
    const Value& bytes = get(value, "value");
    if (scale && bytes.kind == GRAFT_BYTES)
      return make_decimal(arena.copy(decimal_from_bytes(view(bytes), (*scale)[0])));
  }
  return std::nullopt;
}

// A list of mixed types travels as a struct of e0, e1 and so on.
std::optional<Value> from_indexed_struct(const Value& value, Arena arena) {
  const auto fields = members(value);
  if (fields.empty() || value.schema->type != GRAFT_SCHEMA_STRUCT) return std::nullopt;
  for (size_t index = 0; index < fields.size(); ++index) {
    const std::string_view name = view(fields[index].name);
    if (!name.starts_with('e') || name.substr(1) != fmt::format_int(index).c_str()) return std::nullopt;
  }
  const auto list = arena.allocate<Value>(fields.size());
  std::ranges::transform(fields, list.begin(), &Member::value);
  return make_list(list);
}

std::optional<Value> from_name(std::string_view name, const Value& value, Arena arena) {
  if (name.empty()) return std::nullopt;
  // Schema registries drop or change the namespace.
  const std::string_view last = name.substr(name.rfind('.') + 1);
  if (value.kind == GRAFT_STRING) {
    const uint32_t kind = temporal_kind(last);
    return kind == GRAFT_NULL ? value : require_kind(kind, value, last, arena);
  }
  if (last == "Neo4jPropertyType") return from_wrapper(value, arena);
  if (last == "Duration") return from_duration_struct(value, arena);
  if (last == "Point") return from_point_struct(value, arena);
  return from_protobuf(name, value, arena);
}

}  // namespace

Value from_named_type(const Value& value, Arena arena) {
  if (value.schema == nullptr || (value.kind != GRAFT_MAP && value.kind != GRAFT_STRING)) return value;
  if (const auto named = from_name(schema_name(value), value, arena)) return *named;
  return from_indexed_struct(value, arena).value_or(value);
}

std::optional<Value> as_kind(uint32_t kind, const Value& value, Arena arena) {
  if (value.kind == kind) return value;
  if (kind == GRAFT_DURATION) return from_duration_struct(value, arena);
  if (kind == GRAFT_POINT) return from_point_struct(value, arena);
  if (kind == GRAFT_FLOAT) return as_float(value).transform(make_float);
  if (value.kind != GRAFT_STRING) return std::nullopt;
  if (kind == GRAFT_BYTES) return decode_base64(view(value), arena).transform(make_bytes);
  return kind >= GRAFT_DATE ? parse_temporal(kind, view(value), arena) : std::nullopt;
}

std::optional<Value> from_wrapper(const Value& value, Arena arena) {
  const auto fields = members(value);
  const auto type = std::ranges::find(fields, "type", [](const Member& field) { return view(field.name); });
  if (type == fields.end() || type->value.kind != GRAFT_STRING) return std::nullopt;
  const std::string_view name = view(type->value);
  for (const WrappedType& wrapped : wrapped_types) {
    if (name != wrapped.scalar && name != wrapped.list) continue;
    const Value* content = find(fields, name);
    if (content == nullptr) return std::nullopt;
    if (name == wrapped.scalar) return require_kind(wrapped.kind, *content, name, arena);
    const auto list = arena.copy(items(require_kind(GRAFT_LIST, *content, name, arena)));
    for (Value& item : list) item = require_kind(wrapped.kind, item, name, arena);
    return make_list(list);
  }
  return std::nullopt;
}

std::optional<Value> from_duration_struct(const Value& value, Arena arena) {
  return integers(value, {"months", "days", "seconds", "nanoseconds"}, false).transform([&](const auto& parts) {
    return make_duration(arena.make(graft_duration{parts[0], parts[1], parts[2], parts[3]}));
  });
}

std::optional<Value> from_point_struct(const Value& value, Arena arena) {
  const auto header = integers(value, {"dimension", "srid"}, false);
  if (!header) return std::nullopt;
  const auto [dimensions, srid] = *header;
  const auto x = as_float(get(value, "x"));
  const auto y = as_float(get(value, "y"));
  const auto z = dimensions == 2 ? 0.0 : as_float(get(value, "z"));
  if (!x || !y || !z || dimensions < 2 || dimensions > 3 || !std::in_range<int32_t>(srid)) return std::nullopt;
  return make_point(arena.make(graft_point{static_cast<int32_t>(srid), static_cast<int32_t>(dimensions), *x, *y, *z}));
}

uint32_t temporal_kind(std::string_view java_name) {
  const auto found = std::ranges::find(wrapped_types, java_name, &WrappedType::java_name);
  return java_name.empty() || found == wrapped_types.end() ? uint32_t{GRAFT_NULL} : found->kind;
}

}  // namespace graft::neo4j
