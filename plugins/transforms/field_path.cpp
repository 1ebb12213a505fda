#include "field_path.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>

#include "plugins/support/schemas.hpp"

namespace graft::transforms {
namespace {

constexpr size_t max_steps = 32;

// Takes a name off the front, from behind its opening backtick. A backtick closes it only before a dot or the end, and
// there a backslash makes it part of the name.
std::optional<std::string> take_quoted(std::string_view& rest) {
  std::string name;
  for (size_t at = 1; at < rest.size(); ++at) {
    if (rest[at] == '`' && (at + 1 == rest.size() || rest[at + 1] == '.')) {
      if (!name.ends_with('\\')) {
        rest.remove_prefix(at + 1);
        return name;
      }
      name.pop_back();
    }
    name += rest[at];
  }
  return std::nullopt;
}

std::optional<std::vector<std::string>> split_path(std::string_view rest) {
  std::vector<std::string> steps;
  for (;; rest.remove_prefix(1)) {
    if (rest.starts_with('`')) {
      auto name = take_quoted(rest);
      if (!name) return std::nullopt;
      steps.push_back(std::move(*name));
    } else {
      rest.remove_prefix(steps.emplace_back(rest.substr(0, rest.find('.'))).size());
    }
    if (rest.empty()) return steps;
  }
}

size_t index_in(const Schema& schema, std::string_view name, const FieldPath& path) {
  const auto all = fields(schema);
  const auto found = std::ranges::find(all, name, [](const graft_field& field) { return view(field.name); });
  if (found == all.end()) throw bad_record(fmt::format("the schema has no field \"{}\"", path.text));
  return static_cast<size_t>(found - all.begin());
}

bool has_fields(const Value& value) {
  if (value.schema != nullptr && value.schema->type != GRAFT_SCHEMA_STRUCT) return false;
  return value.kind == GRAFT_MAP || is_null(value);
}

}  // namespace

FieldPath::FieldPath(const Settings& settings, std::string_view key, std::string_view typed)
    : key(key), text(typed), steps{std::string(typed)} {
  if (settings.text(syntax_option.raw().name) != "V2") return;
  auto split = split_path(typed);
  if (!split) {
    settings.complain(key, fmt::format("the path \"{}\" opens a backtick and does not close it.", typed));
  } else if (split->size() > max_steps) {
    settings.complain(key, fmt::format("a path has at most {} steps.", max_steps));
  } else {
    steps = std::move(*split);
  }
}

Value FieldPath::read(const Value& root, bool null_takes_default) const {
  Value value = root;
  for (size_t step = 0; step < steps.size(); ++step) {
    if (!has_fields(value)) require_fields(value, fmt::to_string(fmt::join(std::span(steps).first(step), ".")));
    if (value.schema == nullptr) {
      value = get(value, steps[step]);
      continue;
    }
    const bool takes_default = null_takes_default && !is_null(value);
    value = field_of(value, index_in(*value.schema, steps[step], *this));
    if (takes_default) value = or_default(value);
  }
  return value;
}

const Schema* FieldPath::schema_in(const Schema& root, Arena arena) const {
  const Schema* schema = &root;
  bool may_be_absent = false;
  for (const std::string& step : steps) {
    may_be_absent = may_be_absent || (schema != &root && schema->optional != 0);
    schema = schema->fields[index_in(*schema, step, *this)].schema;
  }
  return may_be_absent ? made_optional(schema, arena) : schema;
}

std::vector<FieldPath> field_paths(const Settings& settings, std::string_view key) {
  std::vector<FieldPath> paths;
  for (const std::string_view typed : settings.list(key)) paths.emplace_back(settings, key, typed);
  return paths;
}

void require_fields(const Value& value, std::string_view place) {
  if (has_fields(value)) return;
  const bool is_typed_map = value.schema != nullptr && value.schema->type == GRAFT_SCHEMA_MAP;
  const std::string_view found = is_typed_map ? "a map with a schema" : kind_name(value);
  if (!place.empty()) throw bad_record(fmt::format("the field \"{}\" is {}, and so has no fields", place, found));
  const bool is_unparsed = value.kind == GRAFT_STRING || value.kind == GRAFT_BYTES;
  throw bad_record(fmt::format("the transform needs a struct, or a map without a schema, and was given {}{}", found,
                               is_unparsed ? ". If that holds JSON, read it with JsonConverter" : ""));
}

void refuse_null(const Value& root) {
  if (!is_null(root)) return;
  throw bad_record(
      "the transform needs fields, and was given null. To let tombstones pass, give it the predicate "
      "RecordIsTombstone and negate=true");
}

const Schema* made_optional(const Schema* schema, Arena arena) {
  if (schema->optional != 0) return schema;
  Schema* optional = arena.make(*schema);
  optional->optional = 1;
  return optional;
}

Schema* struct_schema(std::span<const graft_field> fields, const Schema& basis, Arena arena) {
  return arena.make(Schema{.type = GRAFT_SCHEMA_STRUCT,
                           .version = basis.version,
                           .field_count = static_cast<uint32_t>(fields.size()),
                           .fields = fields.data(),
                           .name = basis.name,
                           .doc = basis.doc,
                           .parameters = basis.parameters});
}

}  // namespace graft::transforms
