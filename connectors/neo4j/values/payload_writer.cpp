#include "payload_writer.hpp"

#include <fmt/format.h>

#include <map>

#include "connectors/values/wrapped_types.hpp"
#include "plugins/support/schemas.hpp"
#include "plugins/support/temporal.hpp"

namespace graft::neo4j {
namespace {

const WrappedType* wrapped_type(uint32_t kind) {
  const auto* found = std::ranges::find(wrapped_types, kind, &WrappedType::kind);
  return found == wrapped_types.end() ? nullptr : found;
}

class Schemas {
 public:
  Schemas() {
    const Schema* int32 = &required_schema<GRAFT_SCHEMA_INT32>;
    const Schema* int64 = &required_schema<GRAFT_SCHEMA_INT64>;
    const Schema* real = &required_schema<GRAFT_SCHEMA_FLOAT64>;
    scalars_[GRAFT_NULL] = scalars_[GRAFT_STRING] = &optional_schema<GRAFT_SCHEMA_STRING>;
    scalars_[GRAFT_BOOL] = &optional_schema<GRAFT_SCHEMA_BOOLEAN>;
    scalars_[GRAFT_INT] = &optional_schema<GRAFT_SCHEMA_INT64>;
    scalars_[GRAFT_FLOAT] = &optional_schema<GRAFT_SCHEMA_FLOAT64>;
    scalars_[GRAFT_BYTES] = &optional_schema<GRAFT_SCHEMA_BYTES>;
    scalars_[GRAFT_DURATION] =
        named("Duration",
              {{text("months"), int64}, {text("days"), int64}, {text("seconds"), int64}, {text("nanoseconds"), int32}});
    scalars_[GRAFT_POINT] = named("Point", {{text("dimension"), &required_schema<GRAFT_SCHEMA_INT8>},
                                            {text("srid"), int32},
                                            {text("x"), real},
                                            {text("y"), real},
                                            {text("z"), &optional_schema<GRAFT_SCHEMA_FLOAT64>}});
    std::vector<graft_field> all{{text("type"), &required_schema<GRAFT_SCHEMA_STRING>}};
    for (const WrappedType& type : wrapped_types) {
      if (!type.java_name.empty()) scalars_[type.kind] = named(type.java_name, {});
      all.push_back({text(type.scalar), in_wrapper(type)});
    }
    for (const WrappedType& type : wrapped_types) {
      if (type.list == type.scalar) continue;
      all.push_back({text(type.list), storage_.arena().make(Schema{
                                          .type = GRAFT_SCHEMA_ARRAY, .optional = 1, .items = in_wrapper(type)})});
    }
    wrapper_ = named("Neo4jPropertyType", all);
  }

  const Schema* scalar(uint32_t kind) const { return scalars_.at(kind); }
  const Schema* wrapper() const { return wrapper_; }

 private:
  const Schema* in_wrapper(const WrappedType& type) const {
    return scalars_[type.java_name.empty() ? type.kind : uint32_t{GRAFT_STRING}];
  }

  // Without fields it is a string.
  const Schema* named(std::string_view name, const std::vector<graft_field>& fields) {
    const Arena arena = storage_.arena();
    return arena.make(Schema{.type = fields.empty() ? GRAFT_SCHEMA_STRING : GRAFT_SCHEMA_STRUCT,
                             .optional = 1,
                             .field_count = static_cast<uint32_t>(fields.size()),
                             .fields = arena.copy(fields).data(),
                             .name = text(arena.copy(fmt::format("org.neo4j.connectors.kafka.{}", name)))});
  }

  ArenaStorage storage_;
  std::array<const Schema*, GRAFT_POINT + 1> scalars_{};
  const Schema* wrapper_;
};

const Schemas& schemas() {
  static const Schemas all;
  return all;
}

// GRAFT_NULL unless all items are scalars of one kind.
uint32_t item_kind(const Value& list) {
  if (list.size == 0) return GRAFT_INT;
  const uint32_t kind = items(list)[0].kind;
  const bool is_uniform = std::ranges::all_of(items(list), [&](const Value& item) { return item.kind == kind; });
  return is_uniform && kind != GRAFT_BYTES && wrapped_type(kind) != nullptr ? kind : uint32_t{GRAFT_NULL};
}

bool is_same_type(const Schema* one, const Schema* other) {
  return one == other ||
         (one->type == GRAFT_SCHEMA_ARRAY && other->type == GRAFT_SCHEMA_ARRAY && one->items == other->items);
}

}  // namespace

Value PayloadWriter::value(const Value& value) const {
  if (value.kind == GRAFT_MAP) {
    const auto all = arena_.copy(members(value));
    for (Member& each : all) each.value = this->value(each.value);
    return structure(all);
  }
  const bool is_list = value.kind == GRAFT_LIST;
  const uint32_t kind = is_list ? item_kind(value) : value.kind;
  if (is_list && kind == GRAFT_NULL) return indexed(items(value));
  return mode_ == PayloadMode::compact ? compact(value) : wrapped(compact(value), kind, is_list);
}

Value PayloadWriter::compact(const Value& value) const {
  const auto named = [&](std::initializer_list<Value> parts) {
    const Schema* schema = schemas().scalar(value.kind);
    const auto all = arena_.allocate<Member>(parts.size());
    std::ranges::transform(fields(*schema), parts, all.begin(),
                           [](graft_field field, Value part) { return Member{field.name, part}; });
    return with_schema(make_map(all), schema);
  };
  if (value.kind == GRAFT_LIST && item_kind(value) != GRAFT_NULL) {
    const auto all = arena_.copy(items(value));
    for (Value& item : all) item = compact(item);
    return array(all, schemas().scalar(item_kind(value)));
  }
  if (value.kind == GRAFT_LIST || value.kind == GRAFT_MAP)
    return PayloadWriter(PayloadMode::compact, arena_).value(value);
  if (value.kind == GRAFT_DURATION) {
    const auto [months, days, seconds, nanos] = *value.as.duration;
    return named({make_int(months), make_int(days), make_int(seconds), make_int(nanos)});
  }
  if (value.kind == GRAFT_POINT) {
    const auto [srid, dimensions, x, y, z] = *value.as.point;
    return named({make_int(dimensions), make_int(srid), make_float(x), make_float(y),
                  dimensions == 3 ? make_float(z) : null_value});
  }
  return with_schema(value.kind >= GRAFT_DATE ? make_string(arena_.copy(temporal_text(value))) : value,
                     schemas().scalar(value.kind));
}

Value PayloadWriter::wrapped(const Value& content, uint32_t kind, bool is_list) const {
  const Schema* schema = schemas().wrapper();
  if (kind == GRAFT_NULL) return with_schema(null_value, schema);
  const std::string_view type = is_list ? wrapped_type(kind)->list : wrapped_type(kind)->scalar;
  const auto all = arena_.allocate<Member>(schema->field_count);
  std::ranges::transform(fields(*schema), all.begin(), [&](graft_field field) {
    return Member{field.name, with_schema(view(field.name) == type ? content : null_value, field.schema)};
  });
  all[0].value = make_string(type);
  return with_schema(make_map(all), schema);
}

std::array<Value, 2> PayloadWriter::properties(const Value& before, const Value& after) const {
  if (mode_ == PayloadMode::compact) {
    const auto both = items(structs(arena_.array({before, after})));
    return {both[0], both[1]};
  }
  const Schema* schema = arena_.make(Schema{.type = GRAFT_SCHEMA_MAP,
                                            .optional = 1,
                                            .keys = &required_schema<GRAFT_SCHEMA_STRING>,
                                            .items = schemas().wrapper()});
  return {with_schema(make_map(members(value(before))), schema), with_schema(make_map(members(value(after))), schema)};
}

Value PayloadWriter::structs(std::span<const Value> maps) const {
  std::map<std::string_view, std::span<Value>> columns;
  for (size_t row = 0; row < maps.size(); ++row) {
    for (const auto& [name, content] : members(maps[row])) {
      const auto [column, is_new] = columns.try_emplace(view(name));
      if (is_new) std::ranges::fill(column->second = arena_.allocate<Value>(maps.size()), null_value);
      column->second[row] = value(content);
    }
  }
  const auto shared = arena_.allocate<Member>(columns.size());
  std::ranges::transform(columns, shared.begin(), [](const auto& column) {
    // A field has one type. Where a property has changed it, the earlier value gives way.
    const Schema* latest = nullptr;
    for (const Value& cell : column.second) latest = cell.schema != nullptr ? cell.schema : latest;
    for (Value& cell : column.second) {
      if (cell.schema == nullptr || !is_same_type(cell.schema, latest)) cell = with_schema(null_value, latest);
    }
    return member(column.first, column.second.back());
  });
  const Schema* schema = structure(shared).schema;
  const auto rows = arena_.allocate<Value>(maps.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    const auto own = arena_.allocate<Member>(columns.size());
    std::ranges::transform(columns, own.begin(),
                           [&](const auto& column) { return member(column.first, column.second[row]); });
    rows[row] = with_schema(make_map(own), schema);
  }
  return array(rows, schema);
}

Value PayloadWriter::structure(std::span<const Member> members) const {
  const auto all = arena_.allocate<graft_field>(members.size());
  std::ranges::transform(members, all.begin(),
                         [](const Member& each) { return graft_field{each.name, each.value.schema}; });
  return with_schema(make_map(members), arena_.make(Schema{.type = GRAFT_SCHEMA_STRUCT,
                                                           .optional = 1,
                                                           .field_count = static_cast<uint32_t>(all.size()),
                                                           .fields = all.data()}));
}

Value PayloadWriter::array(std::span<const Value> items, const Schema* item_schema) const {
  return with_schema(make_list(items),
                     arena_.make(Schema{.type = GRAFT_SCHEMA_ARRAY, .optional = 1, .items = item_schema}));
}

Value PayloadWriter::indexed(std::span<const Value> items) const {
  const auto all = arena_.allocate<Member>(items.size());
  for (size_t index = 0; index < all.size(); ++index)
    all[index] = member(arena_.copy(fmt::format("e{}", index)), value(items[index]));
  return structure(all);
}

}  // namespace graft::neo4j
