// Naming a field, at the top of a value or within it, and reading it. Faults of a record are thrown as bad_record.
#pragma once

#include <string>
#include <vector>

#include "graft/options.hpp"

namespace graft::transforms {

inline constexpr Option syntax_option =
    Option::text("field.syntax.version", "With V2, a.b is a field within a field, and `a.b` a name with a dot.")
        .choices("V1,V2")
        .fallback("V1");

struct FieldPath {
  // Complains about the option `key` if the text is no path.
  FieldPath(const Settings& settings, std::string_view key, std::string_view typed);

  // A field that is missing is null without a schema, and a fault with one.
  Value read(const Value& root, bool null_takes_default) const;

  // The field's schema, made optional if a struct on the way to it is.
  const Schema* schema_in(const Schema& root, Arena arena) const;

  std::string_view key;
  std::string_view text;
  std::vector<std::string> steps;  // at least one
};

std::vector<FieldPath> field_paths(const Settings& settings, std::string_view key);

// Refuses all but a struct, a map without a schema, and a null that stands for one. `place` is empty for the root.
void require_fields(const Value& value, std::string_view place);
void refuse_null(const Value& root);

inline Value or_default(const Value& value) {
  const bool has_default = is_null(value) && value.schema != nullptr && !is_null(value.schema->fallback);
  return has_default ? with_schema(value.schema->fallback, value.schema) : value;
}

// The field at `index` of a struct's schema, wherever the value has it.
inline Value field_of(const Value& value, size_t index) {
  const graft_field& field = value.schema->fields[index];
  const auto all = members(value);
  const bool is_in_place =
      index < all.size() && all[index].name.data == field.name.data && all[index].name.size == field.name.size;
  return with_schema(is_in_place ? all[index].value : get(value, view(field.name)), field.schema);
}

const Schema* made_optional(const Schema* schema, Arena arena);

// With the name, version, doc and parameters of `basis`. It is required and has no default.
Schema* struct_schema(std::span<const graft_field> fields, const Schema& basis, Arena arena);

}  // namespace graft::transforms
