#include "reshaper.hpp"

#include <fmt/format.h>

#include "plugins/support/schemas.hpp"

namespace graft::transforms {
namespace {

constexpr const Schema& empty_struct = required_schema<GRAFT_SCHEMA_STRUCT>;

template <class Edit>
auto naming_field(std::string_view path, Edit&& edit) {
  try {
    return edit();
  } catch (const Error& error) {
    throw Error(error.status(), fmt::format("the field \"{}\": {}", path, error.what()));
  }
}

}  // namespace

Reshaper::Field* Reshaper::Field::find(std::string_view part) {
  const auto found = std::ranges::find(parts, part, &Field::name);
  return found != parts.end() ? &*found : nullptr;
}

Reshaper::Field& Reshaper::Field::find_or_add(const std::string& part) {
  Field* found = find(part);
  return found != nullptr ? *found : parts.emplace_back(part, path.empty() ? part : path + '.' + part);
}

bool Reshaper::Field::drops(const Field* part) const {
  return part == nullptr ? drops_other_parts : part->is_excluded || (drops_other_parts && !part->is_included);
}

void Reshaper::Field::keep_all_parts() {
  drops_other_parts = false;
  for (Field& part : parts) part.keep_all_parts();
}

Reshaper::Reshaper(const Settings& settings, Struct treatment)
    : treatment_(treatment), null_takes_default_(nulls_take_defaults(settings)) {}

Reshaper::Field& Reshaper::at(const FieldPath& path) {
  Field* field = &root_;
  for (const std::string& step : path.steps) field = &field->find_or_add(step);
  return *field;
}

void Reshaper::change(const Settings& settings, const FieldPath& path, FieldEdit edit) {
  Field* field = &root_;
  bool overlaps = false;
  for (const std::string& step : path.steps) {
    overlaps = overlaps || field->edit;
    field = &field->find_or_add(step);
  }
  if (overlaps || !field->parts.empty()) {
    settings.complain(path.key,
                      fmt::format("\"{}\" lies within another of the named fields, or holds one.", path.text));
  }
  field->edit = std::move(edit);
}

void Reshaper::insert(const Settings& settings, const FieldPath& path, FieldEdit edit) {
  if (at(path).edit) settings.complain(path.key, fmt::format("the field \"{}\" is named twice.", path.text));
  change(settings, path, std::move(edit));
  Field* field = &root_;
  for (const std::string& step : path.steps) (field = field->find(step))->inserts = true;
}

void Reshaper::exclude(const FieldPath& path) { at(path).is_excluded = true; }

void Reshaper::include(const FieldPath& path) {
  Field* field = &root_;
  for (const std::string& step : path.steps) {
    if (field->is_included_whole) return;
    field->drops_other_parts = true;
    field = &field->find_or_add(step);
    field->is_included = true;
  }
  field->is_included_whole = true;
  field->keep_all_parts();
}

void Reshaper::rename(const FieldPath& path, std::string_view name) { at(path).new_name = name; }

Value Reshaper::reshaped(Field& rule, const Value& value, const Context& context) {
  require_fields(value, rule.path);
  if (value.schema == nullptr) return is_null(value) && !rule.inserts ? value : reshaped_map(rule, value, context);
  const Layout& layout = layout_of(rule, *value.schema, context);
  return is_null(value) ? with_schema(value, layout.schema) : reshaped_struct(layout, value, context);
}

Value Reshaper::edited(Field& rule, const Value& old, const Schema* target, const Context& context) {
  if (!rule.edit) return rule.parts.empty() ? old : reshaped(rule, old, context);
  return with_schema(naming_field(rule.path, [&] { return rule.edit->value(old, target, context); }), target);
}

// From the back, since of two members of one name the last counts. The other must not get past a mask.
Value Reshaper::reshaped_map(Field& rule, const Value& value, const Context& context) {
  const auto given = members(value);
  const auto room = context.arena.allocate<Member>(given.size() + rule.parts.size());
  Member* first = room.data() + given.size();
  Member* last = first;
  for (Field& part : rule.parts) part.is_present = false;
  for (size_t index = given.size(); index-- > 0;) {
    const Member& each = given[index];
    Field* part = rule.find(view(each.name));
    if (rule.drops(part)) continue;
    if (part == nullptr) {
      *--first = each;
    } else if (!std::exchange(part->is_present, true)) {
      const Value result = edited(*part, each.value, nullptr, context);
      *--first = {part->new_name ? text(*part->new_name) : each.name,
                  part->inserts && is_null(result) ? each.value : result};
    }
  }
  for (Field& part : rule.parts) {
    if (part.is_present && part.new_name) {
      // A renamed field takes the place of one that had its new name.
      const std::string_view name = *part.new_name;
      const auto is_own = [&](const Member& each) { return each.name.data == name.data(); };
      if (std::none_of(first, last, is_own)) continue;
      last = std::remove_if(first, last, [&](const Member& each) { return !is_own(each) && view(each.name) == name; });
    } else if (!part.is_present && (part.edit || part.inserts)) {
      const Value result = edited(part, null_value, nullptr, context);
      if (!part.inserts || !is_null(result)) *last++ = member(part.name, result);
    }
  }
  return make_map({first, last});
}

Value Reshaper::reshaped_struct(const Layout& layout, const Value& value, const Context& context) {
  const auto all = context.arena.allocate<Member>(layout.sources.size());
  for (size_t index = 0; index < all.size(); ++index) {
    const auto [source, rule] = layout.sources[index];
    const graft_field& field = layout.schema->fields[index];
    Value& result = all[index].value;
    all[index].name = field.name;
    if (source != Layout::inserted) {
      result = null_takes_default_ ? or_default(field_of(value, source)) : field_of(value, source);
    } else {
      result = rule->edit ? null_value : with_schema(make_map({}), &empty_struct);
    }
    if (rule == nullptr) continue;
    result = edited(*rule, result, field.schema, context);
    if (rule->inserts && is_null(result) && field.schema->optional == 0) {
      throw bad_record(fmt::format("the field \"{}\" is required, and the record has nothing for it", rule->path));
    }
  }
  return with_schema(make_map(all), layout.schema);
}

const Reshaper::Layout& Reshaper::layout_of(Field& rule, const Schema& schema, const Context& context) {
  return rule.layouts.of(schema, context, [&] { return derive(rule, schema, context); });
}

const Schema* Reshaper::edited_schema(Field& rule, const Schema* old, const Context& context) {
  if (rule.edit) return naming_field(rule.path, [&] { return rule.edit->schema(old, context.arena); });
  if (rule.parts.empty()) return old;
  if (old != nullptr && old->type != GRAFT_SCHEMA_STRUCT) {
    throw bad_record(fmt::format("the field \"{}\" is no struct, and so has no fields", rule.path));
  }
  return layout_of(rule, old != nullptr ? *old : empty_struct, context).schema;
}

Reshaper::Layout Reshaper::derive(Field& rule, const Schema& schema, const Context& context) {
  ArenaVector<graft_field> derived(context.arena, schema.field_count + rule.parts.size());
  ArenaVector<Layout::Source> sources(context.arena, schema.field_count + rule.parts.size());
  for (Field& part : rule.parts) part.is_present = false;
  for (size_t index = 0; index < schema.field_count; ++index) {
    graft_field field = schema.fields[index];
    Field* part = rule.find(view(field.name));
    if (rule.drops(part)) continue;
    if (part != nullptr) {
      part->is_present = !(part->inserts && part->edit);
      field = {part->new_name ? text(*part->new_name) : field.name, edited_schema(*part, field.schema, context)};
    }
    derived.push_back(field);
    sources.push_back({index, part});
  }
  for (Field& part : rule.parts) {
    if (part.inserts && !part.is_present) {
      derived.push_back({text(part.name), edited_schema(part, nullptr, context)});
      sources.push_back({Layout::inserted, &part});
    }
    const std::string_view name = part.new_name.value_or(part.name);
    if (std::ranges::count(derived.span(), name, [](const graft_field& field) { return view(field.name); }) > 1) {
      throw bad_record(fmt::format("the schema has a field \"{}\" already", name));
    }
  }
  Schema* result = struct_schema(derived.span(), schema, context.arena);
  const Layout layout{result, sources.span()};
  if (treatment_ == Struct::keeps_its_default || &rule != &root_) result->optional = schema.optional;
  if (treatment_ == Struct::keeps_its_default && !is_null(schema.fallback)) {
    result->fallback = reshaped_struct(layout, with_schema(schema.fallback, &schema), context);
  }
  return layout;
}

}  // namespace graft::transforms
