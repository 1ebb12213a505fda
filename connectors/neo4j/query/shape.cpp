#include "shape.hpp"

#include "plugins/support/schemas.hpp"

namespace graft::neo4j {
namespace {

bool is_leaf(const Value& value) { return value.schema != nullptr && value.schema != &Shape::always_struct; }
bool is_wrapper(const Schema* schema) { return view(schema->name).ends_with("Neo4jPropertyType"); }

}  // namespace

// Past the end if there is no such field.
size_t Shape::place_of(std::string_view name, size_t guess) const {
  if (guess < names_.size() && names_[guess] == name) return guess;
  const auto found = places_.find(name);
  return found == places_.end() ? names_.size() : found->second;
}

bool Shape::widen(const Value& value, size_t& growth) {
  if (is_null(value)) return true;
  const Kind kind = is_leaf(value) ? Kind::leaf : value.kind == GRAFT_LIST ? Kind::list : Kind::map;
  // A wrapper holds lists too, and an empty one does not show whether it is such a list.
  if (kind == Kind::list && value.size == 0 && kind_ == Kind::leaf) return is_wrapper(schema_);
  if (kind_ == Kind::unknown || (kind == Kind::leaf && is_untyped_list() && is_wrapper(value.schema))) {
    kind_ = kind;
    schema_ = value.schema;
    parts_.resize(kind == Kind::list ? 1 : 0);
  }
  if (kind != kind_) return false;
  if (kind == Kind::leaf) return schema_ == value.schema;
  if (kind == Kind::list) {
    has_items_ = has_items_ || value.size > 0;
    return std::ranges::all_of(items(value), [&](const Value& item) { return parts_[0].widen(item, growth); });
  }
  is_struct_ = is_struct_ || value.schema == &always_struct;
  for (size_t index = 0; index < value.size; ++index) {
    const auto& [name, content] = value.as.members[index];
    const size_t place = place_of(view(name), index);
    if (place == names_.size()) {
      places_.emplace(names_.emplace_back(view(name)), place);
      parts_.emplace_back();
      ++growth;
    }
    if (!parts_[place].widen(content, growth)) return false;
  }
  return true;
}

const Schema* Shape::settle(const Value& empty_list, bool keeps_maps, Arena arena) {
  if (kind_ == Kind::map) {
    schema_ = settle_map(empty_list, keeps_maps, arena);
  } else if (kind_ == Kind::list) {
    const Schema* item = parts_[0].settle(empty_list, false, arena);
    if (item == nullptr && has_items_) item = &optional_schema<GRAFT_SCHEMA_STRING>;
    schema_ = item == nullptr ? empty_list.schema
                              : arena.make(Schema{.type = GRAFT_SCHEMA_ARRAY, .optional = 1, .items = item});
  }
  return schema_;
}

// A field without a type is left out. A registry takes a schema that adds it later, and none that changes its type.
const Schema* Shape::settle_map(const Value& empty_list, bool keeps_maps, Arena arena) {
  const auto all = arena.allocate<graft_field>(parts_.size());
  uint32_t count = 0;
  bool is_uniform = keeps_maps && !is_struct_;
  for (size_t place = 0; place < parts_.size(); ++place) {
    const Schema* schema = parts_[place].settle(empty_list, keeps_maps, arena);
    if (schema == nullptr) continue;
    parts_[place].field_ = count;
    all[count++] = {text(arena.copy(names_[place])), schema};
    is_uniform = is_uniform && schema == all[0].schema;
  }
  if (is_uniform && count > 0) {
    return arena.make(Schema{.type = GRAFT_SCHEMA_MAP,
                             .optional = 1,
                             .keys = &required_schema<GRAFT_SCHEMA_STRING>,
                             .items = all[0].schema});
  }
  return arena.make(Schema{.type = GRAFT_SCHEMA_STRUCT, .optional = 1, .field_count = count, .fields = all.data()});
}

Value Shape::fit(const Value& value, const Value& empty_list, Arena arena) const {
  if (is_null(value) || is_leaf(value)) return with_schema(value, schema_);
  if (value.kind == GRAFT_LIST) {
    if (is_wrapper(schema_)) return empty_list;
    const auto all = arena.copy(items(value));
    for (Value& item : all) item = parts_[0].fit(item, empty_list, arena);
    return with_schema(make_list(all), schema_);
  }
  const auto typed = fields(*schema_);
  const auto all = arena.allocate<Member>(typed.size() + value.size);
  std::ranges::transform(typed, all.begin(),
                         [](graft_field field) { return Member{field.name, with_schema(null_value, field.schema)}; });
  size_t count = typed.size();
  for (size_t index = 0; index < value.size; ++index) {
    const auto& [name, content] = value.as.members[index];
    const Shape& part = parts_[place_of(view(name), index)];
    const bool is_field = !typed.empty() && part.schema_ != nullptr;
    all[is_field ? part.field_ : count++] = {name, part.fit(content, empty_list, arena)};
  }
  return with_schema(make_map(all.first(count)), schema_);
}

}  // namespace graft::neo4j
