#include "row_forms.hpp"

#include <fmt/format.h>

#include "connectors/bolt/reader.hpp"
#include "connectors/neo4j/sources/streams_values.hpp"
#include "connectors/neo4j/values/payload_writer.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/schemas.hpp"
#include "plugins/support/temporal.hpp"

namespace graft::neo4j {
namespace {

// Maps with more keys than this between them are not given one struct, which each of them would pay for.
constexpr size_t most_fields_of_items = 1024;

Value as_struct(std::span<const Member> all) { return with_schema(make_map(all), &Shape::always_struct); }

bool is_scalar(const Value& value) { return value.kind != GRAFT_LIST && value.kind != GRAFT_MAP && !is_null(value); }

// From Bolt's values to what a Shape takes.
class Former {
 public:
  Former(RowForm form, Arena arena)
      : form_(form),
        arena_(arena),
        writer_(form == RowForm::extended ? PayloadMode::extended : PayloadMode::compact, arena) {}

  Value value(const Value& given) const {
    if (is_null(given)) return given;
    if (given.kind == GRAFT_LIST) return list(given);
    if (given.kind != GRAFT_MAP) return is_legacy() ? legacy_scalar(given) : writer_.value(given);
    const std::string_view type = schema_name(given);
    if (type == bolt::node_schema) return element(given, {{"<id>", "id"}, {"<labels>", "labels"}});
    if (type == bolt::relationship_schema) {
      return element(given, {{"<id>", "id"},
                             {"<type>", "type"},
                             {is_legacy() ? "<source.id>" : "<start.id>", "start_id"},
                             {is_legacy() ? "<target.id>" : "<end.id>", "end_id"}});
    }
    const auto all = arena_.copy(members(given));
    for (Member& each : all) each.value = value(each.value);
    return make_map(all);
  }

  Value empty_list() const {
    static constexpr Schema of_text{
        .type = GRAFT_SCHEMA_ARRAY, .optional = 1, .items = &optional_schema<GRAFT_SCHEMA_STRING>};
    return form_ == RowForm::extended ? writer_.value(make_list({})) : with_schema(make_list({}), &of_text);
  }

 private:
  bool is_legacy() const { return form_ == RowForm::legacy || form_ == RowForm::json_text; }

  Value legacy_scalar(const Value& given) const {
    if (given.kind == GRAFT_DURATION) return writer_.value(make_string(arena_.copy(temporal_text(given))));
    const Value plain = streams_value(given, arena_);
    return plain.kind == GRAFT_MAP ? value(plain) : writer_.value(plain);
  }

  Value list(const Value& given) const {
    const auto is_like_first = [&](const Value& item) { return item.kind == items(given)[0].kind; };
    if (form_ == RowForm::extended && given.size > 0 && is_scalar(items(given)[0]) &&
        items(given)[0].kind != GRAFT_BYTES && std::ranges::all_of(items(given), is_like_first)) {
      return writer_.value(given);
    }
    const auto all = arena_.copy(items(given));
    for (Value& item : all) item = value(item);
    if (form_ == RowForm::json_text || have_one_type(all)) return make_list(all);
    const auto indexed = arena_.allocate<Member>(all.size());
    for (size_t index = 0; index < all.size(); ++index) {
      indexed[index] = member(arena_.copy(fmt::format("e{}", index)), all[index]);
    }
    return as_struct(indexed);
  }

  static bool have_one_type(std::span<const Value> all) {
    Shape shared;
    size_t fields = 0;
    return all.size() < 2 ||
           std::ranges::all_of(
               all, [&](const Value& item) { return shared.widen(item, fields) && fields <= most_fields_of_items; });
  }

  // What an element has beside its properties is never wrapped.
  Value element(const Value& given, std::initializer_list<std::pair<const char*, const char*>> names) const {
    const auto properties = members(value(get(given, "properties")));
    const auto all = arena_.allocate<Member>(properties.size() + names.size());
    std::ranges::copy(properties, all.subspan(is_legacy() ? 0 : names.size()).begin());
    std::ranges::transform(names, all.subspan(is_legacy() ? properties.size() : 0).begin(), [&](const auto& name) {
      const Value& part = get(given, name.second);
      return member(name.first, part.kind == GRAFT_LIST ? labels(part) : writer_.compact(part));
    });
    return as_struct(all);
  }

  static Value labels(const Value& list) {
    static constexpr Schema schema{
        .type = GRAFT_SCHEMA_ARRAY, .optional = 1, .items = &required_schema<GRAFT_SCHEMA_STRING>};
    return with_schema(list, &schema);
  }

  RowForm form_;
  Arena arena_;
  PayloadWriter writer_;
};

}  // namespace

void RowWriter::write(std::span<Value> rows, Arena arena) {
  const Former former(form_, arena);
  for (Value& row : rows) row = former.value(row);
  if (form_ == RowForm::json_text) {
    for (Value& row : rows) {
      buffer_.clear();
      append_json(buffer_, row);
      row = with_schema(make_string(arena.copy(buffer_)), &required_schema<GRAFT_SCHEMA_STRING>);
    }
    return;
  }
  // Rows share a schema for as long as they can, so a null takes its type from the rows after it too.
  size_t first = 0;
  for (size_t index = 0; index < rows.size(); ++index) {
    if (widen(rows[index])) continue;
    fit(rows.subspan(first, index - first), arena);
    first = index;
    make_room_for(rows[index]);
  }
  fit(rows.subspan(first), arena);
}

bool RowWriter::widen(const Value& row) {
  return std::ranges::equal(columns_, members(row),
                            [](Column& column, const Member& cell) { return column.takes(cell.value); });
}

// Only the columns that have no room for the row start anew.
void RowWriter::make_room_for(const Value& row) {
  columns_.resize(row.size);
  for (size_t index = 0; index < row.size; ++index) {
    Column& column = columns_[index];
    const Value& cell = members(row)[index].value;
    if (column.takes(cell)) continue;
    column = {};
    column.shape.widen(cell, column.field_count);
    column.most_fields += 2 * column.field_count;
  }
}

void RowWriter::fit(std::span<Value> rows, Arena arena) {
  if (rows.empty()) return;
  const Value empty_list = Former(form_, arena).empty_list();
  // A column without a type is left out of the schema, as a field of a Shape is, and comes last in the value.
  std::vector<graft_field> typed;
  std::vector<size_t> order;
  for (size_t index = 0; index < columns_.size(); ++index) {
    const Schema* schema = columns_[index].shape.settle(empty_list, keeps_maps_, arena);
    order.insert(schema == nullptr ? order.end() : order.begin() + std::ssize(typed), index);
    if (schema != nullptr) typed.push_back({members(rows[0])[index].name, schema});
  }
  const Schema* schema = arena.make(Schema{.type = GRAFT_SCHEMA_STRUCT,
                                           .optional = form_ == RowForm::legacy ? 0U : 1U,
                                           .field_count = static_cast<uint32_t>(typed.size()),
                                           .fields = arena.copy(typed).data()});
  for (Value& row : rows) {
    const auto all = arena.allocate<Member>(order.size());
    std::ranges::transform(order, all.begin(), [&](size_t index) {
      const auto& [name, cell] = members(row)[index];
      return Member{name, columns_[index].shape.fit(cell, empty_list, arena)};
    });
    row = with_schema(make_map(all), schema);
  }
}

}  // namespace graft::neo4j
