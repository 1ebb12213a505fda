// ExtractField, HoistField, Flatten, ValueToKey and SetSchemaMetadata.
#include <fmt/format.h>

#include <ranges>
#include <unordered_set>

#include "plugins/support/schemas.hpp"
#include "reshaper.hpp"

namespace graft::transforms {
namespace {

class ExtractField : public Transform {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.ExtractField";
  static constexpr const char* doc = "Replaces the key or value by one of its fields.";

  static Options options() { return {Option::text("field", "The field.").required(), syntax_option, null_option}; }

  explicit ExtractField(const Setup& setup)
      : Transform(setup), path_(setup, "field", setup.text("field")), takes_default_(nulls_take_defaults(setup)) {}

 private:
  Value changed(const Value& value, const Context& /*context*/) override { return path_.read(value, takes_default_); }

  FieldPath path_;
  bool takes_default_;
};

class HoistField : public Transform {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.HoistField";
  static constexpr const char* doc = "Wraps the key or value in a struct or map of one field.";

  static Options options() { return {Option::text("field", "The field.").required(), syntax_option}; }

  explicit HoistField(const Setup& setup) : Transform(setup), path_(setup, "field", setup.text("field")) {}

 private:
  static bool nests_within(const Value& value, size_t levels) {
    if (value.kind != GRAFT_LIST && value.kind != GRAFT_MAP && value.kind != GRAFT_PAIRS) return true;
    const auto fits = [&](const Value& part) { return nests_within(part, levels - 1); };
    return levels > 0 && std::ranges::all_of(items(value), fits) &&
           std::ranges::all_of(members(value), fits, &Member::value);
  }

  Value changed(const Value& value, const Context& context) override {
    if (!nests_within(value, GRAFT_MAX_DEPTH - path_.steps.size())) {
      throw bad_record(fmt::format("the result would nest more than {} deep", GRAFT_MAX_DEPTH));
    }
    if (is_null(value) && value.schema != nullptr && value.schema->optional == 0) {
      throw bad_record("a value is null, but its schema is not optional");
    }
    Value result = value;
    for (const std::string& step : std::views::reverse(path_.steps)) {
      const Schema* inner = result.schema;
      result = make_map(context.arena.array({member(step, result)}));
      if (inner == nullptr) continue;
      result.schema = schemas_.of(*inner, context, [&] {
        return struct_schema(context.arena.array({graft_field{text(step), inner}}), {}, context.arena);
      });
    }
    return result;
  }

  FieldPath path_;
  SchemaCache<const Schema*> schemas_;
};

class Flatten : public Transform {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.Flatten";
  static constexpr const char* doc = "Brings nested fields to the top, under joined names. Lists stay whole.";

  static Options options() { return {Option::text("delimiter", "What joins the names.").fallback("."), null_option}; }

  explicit Flatten(const Setup& setup)
      : Transform(setup), delimiter_(setup.text("delimiter")), takes_default_(nulls_take_defaults(setup)) {}

 private:
  // Each name repeats those of its parents, so a small record could ask for a great deal.
  static constexpr size_t max_name_bytes = size_t{16} << 20U;

  // Of two members of one name, only the last.
  static std::span<const Member> distinct(std::span<const Member> all, Arena arena) {
    constexpr size_t quicker_to_compare = 24;
    const auto is_hidden = [&](const Member& each) { return find(all, view(each.name)) != &each.value; };
    if (all.size() <= quicker_to_compare && std::ranges::none_of(all, is_hidden)) return all;
    std::unordered_set<std::string_view> seen(all.size());
    const auto kept = arena.allocate<Member>(all.size());
    auto first = kept.end();
    for (const Member& each : std::views::reverse(all)) {
      if (seen.insert(view(each.name)).second) *--first = each;
    }
    return {first, kept.end()};
  }

  std::string_view joined(std::string_view prefix, Text name, Arena arena) {
    if (prefix.empty()) return view(name);
    const size_t size = prefix.size() + delimiter_.size() + name.size;
    if ((name_bytes_ += size) > max_name_bytes) throw bad_record("the joined names would take more than 16 MiB");
    char* start = arena.allocate<char>(size).data();
    std::ranges::copy(view(name), std::ranges::copy(delimiter_, std::ranges::copy(prefix, start).out).out);
    return {start, size};
  }

  void add_members(const Value& map, std::string_view prefix, ArenaVector<Member>& flat, Arena arena) {
    for (const Member& each : distinct(members(map), arena)) {
      const std::string_view name = joined(prefix, each.name, arena);
      if (each.value.kind == GRAFT_MAP) {
        add_members(each.value, name, flat, arena);
      } else {
        flat.push_back(member(name, each.value));
      }
    }
  }

  // A field is optional if any parent is, and without a default of its own has the one in its parent's.
  void add_fields(const Schema& parent, std::string_view prefix, ArenaVector<graft_field>& flat, Arena arena) {
    for (const graft_field& field : fields(parent)) {
      const std::string_view name = joined(prefix, field.name, arena);
      Schema schema = *field.schema;
      schema.optional |= parent.optional;
      if (is_null(schema.fallback)) schema.fallback = get(parent.fallback, view(field.name));
      if (schema.type == GRAFT_SCHEMA_MAP) {
        throw bad_record(fmt::format("the field \"{:.200}\" is a map, whose names no schema can list", name));
      }
      if (schema.type == GRAFT_SCHEMA_STRUCT) {
        add_fields(schema, name, flat, arena);
      } else {
        flat.push_back({text(name), arena.make(schema)});
      }
    }
  }

  const Schema* flat_schema(const Schema& schema, Arena arena) {
    ArenaVector<graft_field> flat(arena, schema.field_count);
    add_fields(schema, "", flat, arena);
    std::unordered_set<std::string_view> seen;
    for (const graft_field& field : flat.span()) {
      if (seen.insert(view(field.name)).second) continue;
      throw bad_record(fmt::format("two fields would have the name \"{:.200}\"", view(field.name)));
    }
    return struct_schema(flat.span(), schema, arena);
  }

  void add_values(const Value& parent, const Schema& target, ArenaVector<Member>& flat) const {
    for (size_t index = 0; index < parent.schema->field_count; ++index) {
      const Value value =
          takes_default_ && !is_null(parent) ? or_default(field_of(parent, index)) : field_of(parent, index);
      if (value.schema->type == GRAFT_SCHEMA_STRUCT) {
        add_values(value, target, flat);
      } else {
        const graft_field& field = target.fields[flat.size()];
        flat.push_back({field.name, with_schema(value, field.schema)});
      }
    }
  }

  Value changed(const Value& value, const Context& context) override {
    if (is_null(value)) return value;
    require_fields(value, "");
    name_bytes_ = 0;
    if (value.schema == nullptr) {
      ArenaVector<Member> flat(context.arena, size_t{value.size} * 2);
      add_members(value, "", flat, context.arena);
      return make_map(distinct(flat.span(), context.arena));
    }
    const Schema* target =
        schemas_.of(*value.schema, context, [&] { return flat_schema(*value.schema, context.arena); });
    ArenaVector<Member> flat(context.arena, target->field_count);
    add_values(value, *target, flat);
    return with_schema(make_map(flat.span()), target);
  }

  std::string_view delimiter_;
  bool takes_default_;
  size_t name_bytes_ = 0;
  SchemaCache<const Schema*> schemas_;
};

class ValueToKey : public Transform {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.ValueToKey";
  static constexpr const char* doc = "Replaces the key by a struct or map of some of the value's fields.";

  static Options options() { return {Option::list("fields", "The fields.").required(), syntax_option, null_option}; }

  explicit ValueToKey(const Setup& setup) : Transform(setup), takes_default_(nulls_take_defaults(setup)) {
    require_items(setup, "fields");
    for (FieldPath& path : field_paths(setup, "fields")) {
      if (!std::ranges::contains(paths_, path.text, &FieldPath::text)) paths_.push_back(std::move(path));
    }
  }

 private:
  const Schema* key_schema(const Schema& schema, Arena arena) const {
    ArenaVector<graft_field> all(arena, paths_.size());
    for (const FieldPath& path : paths_) all.push_back({text(path.text), path.schema_in(schema, arena)});
    return struct_schema(all.span(), {}, arena);
  }

  void apply(const Context& context, Output<Record> output) override {
    Record record = context.record;
    refuse_null(record.value);
    ArenaVector<Member> key(context.arena, paths_.size());
    for (const FieldPath& path : paths_) key.push_back(member(path.text, path.read(record.value, takes_default_)));
    record.key = make_map(key.span());
    if (const Schema* schema = record.value.schema) {
      record.key.schema = schemas_.of(*schema, context, [&] { return key_schema(*schema, context.arena); });
      for (size_t index = 0; index < key.size(); ++index) {
        key.span()[index].value.schema = record.key.schema->fields[index].schema;
      }
    }
    output.add(record);
  }

  std::vector<FieldPath> paths_;
  bool takes_default_;
  SchemaCache<const Schema*> schemas_;
};

class SetSchemaMetadata : public Transform {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.SetSchemaMetadata";
  static constexpr const char* doc = "Sets the name or the version of the schema.";

  static Options options() {
    return {Option::text("schema.name", "The name."), Option::integer("schema.version", "The version.").minimum("1"),
            null_option};
  }

  explicit SetSchemaMetadata(const Setup& setup)
      : Transform(setup),
        name_(setup.is_set("schema.name") ? text(setup.text("schema.name")) : Text{}),
        version_(setup.integer("schema.version")),
        takes_default_(nulls_take_defaults(setup)) {
    if (is_absent(name_) && version_ == 0) setup.complain("schema.name", "it or schema.version is needed.");
    if (version_ > INT32_MAX) setup.complain("schema.version", "must fit 32 bits.");
  }

 private:
  Value changed(const Value& value, const Context& context) override {
    if (value.schema == nullptr) {
      if (is_null(value)) return value;
      throw bad_record("the record has no schema to set a name or version on");
    }
    Value result = with_schema(value, schemas_.of(*value.schema, context, [&] {
      Schema* schema = context.arena.make(*value.schema);
      if (!is_absent(name_)) schema->name = name_;
      if (version_ != 0) schema->version = static_cast<int32_t>(version_);
      return schema;
    }));
    if (takes_default_ && value.schema->type == GRAFT_SCHEMA_STRUCT &&
        std::ranges::any_of(members(value), is_null, &Member::value)) {
      const auto all = context.arena.copy(members(value));
      for (Member& each : all) each.value = or_default(each.value);
      result.as.members = all.data();
    }
    return result;
  }

  Text name_;
  int64_t version_;
  bool takes_default_;
  SchemaCache<const Schema*> schemas_;
};

}  // namespace

void add_nesting_transforms(Catalog& catalog) {
  catalog.add_key_and_value<ExtractField>();
  catalog.add_key_and_value<Flatten>();
  catalog.add_key_and_value<HoistField>();
  catalog.add_key_and_value<SetSchemaMetadata>();
  catalog.add<ValueToKey>();
}

}  // namespace graft::transforms
