// Changes, adds, drops and renames the fields of a value and of its schema, at any depth. All else is shared with the
// input: only the member lists on the way to a named field are made anew.
#pragma once

#include <functional>
#include <optional>

#include "field_path.hpp"
#include "transform.hpp"

namespace graft::transforms {

struct FieldEdit {
  // `old` is null for a field that is inserted.
  std::function<const Schema*(const Schema* old, Arena arena)> schema;
  // `target` is what `schema` gave, or null in a value without a schema.
  std::function<Value(const Value& old, const Schema* target, const Context& context)> value;
};

class Reshaper {
 public:
  // Kafka's transforms that add or drop fields also make the struct required, and forget its default.
  enum class Struct : uint8_t { keeps_its_default, becomes_required };

  Reshaper(const Settings& settings, Struct treatment);

  // Without a schema, a missing field is changed as if it were null.
  void change(const Settings& settings, const FieldPath& path, FieldEdit edit);
  // Makes missing parents. Without a schema, it overwrites a field that is there, and a null inserts nothing.
  void insert(const Settings& settings, const FieldPath& path, FieldEdit edit);
  void exclude(const FieldPath& path);
  // From the first one on, fields that are not included are dropped.
  void include(const FieldPath& path);
  void rename(const FieldPath& path, std::string_view name);

  Value apply(const Value& value, const Context& context) { return reshaped(root_, value, context); }

 private:
  struct Field;

  // Where each field of a derived struct comes from.
  struct Layout {
    static constexpr size_t inserted = SIZE_MAX;
    struct Source {
      size_t index;
      Field* rule;  // null for one that is copied
    };
    const Schema* schema;
    std::span<const Source> sources;
  };

  struct Field {
    std::string name;
    std::string path;
    std::vector<Field> parts;
    std::optional<FieldEdit> edit;
    std::optional<std::string_view> new_name;
    bool inserts = false;  // it or one of its parts
    bool is_excluded = false;
    bool is_included = false;  // it or one of its parts
    bool is_included_whole = false;
    bool drops_other_parts = false;
    bool is_present = false;  // in the map at hand
    SchemaCache<Layout> layouts;

    Field* find(std::string_view part);
    Field& find_or_add(const std::string& part);
    bool drops(const Field* part) const;
    void keep_all_parts();
  };

  Field& at(const FieldPath& path);
  Value reshaped(Field& rule, const Value& value, const Context& context);
  Value reshaped_map(Field& rule, const Value& value, const Context& context);
  Value reshaped_struct(const Layout& layout, const Value& value, const Context& context);
  Value edited(Field& rule, const Value& old, const Schema* target, const Context& context);
  const Layout& layout_of(Field& rule, const Schema& schema, const Context& context);
  Layout derive(Field& rule, const Schema& schema, const Context& context);
  const Schema* edited_schema(Field& rule, const Schema* old, const Context& context);

  Field root_;
  Struct treatment_;
  bool null_takes_default_;
};

}  // namespace graft::transforms
