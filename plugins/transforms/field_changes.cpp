// Cast, MaskField, InsertField and ReplaceField.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include "casting.hpp"
#include "plugins/support/decimal.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/temporal.hpp"
#include "reshaper.hpp"

namespace graft::transforms {
namespace {

std::string_view trimmed(std::string_view typed) {
  typed.remove_prefix(std::min(typed.find_first_not_of(" \t"), typed.size()));
  return typed.substr(0, typed.find_last_not_of(" \t") + 1);
}

// Both sides of `left:right`.
std::optional<std::pair<std::string_view, std::string_view>> split_pair(std::string_view item) {
  const size_t colon = item.find(':');
  if (colon == std::string_view::npos || colon != item.rfind(':') || colon + 1 == item.size()) return std::nullopt;
  return std::pair(item.substr(0, colon), item.substr(colon + 1));
}

class Cast : public Transform {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.Cast";
  static constexpr const char* doc = "Casts fields, or the whole key or value, to a number, a boolean or a string.";

  static Options options() {
    return {Option::list("spec",
                         "Items of field:type, or one type for the whole. The types are int8, int16, int32, int64, "
                         "float32, float64, boolean and string.")
                .required(),
            syntax_option, null_option};
  }

  explicit Cast(const Setup& setup) : Transform(setup), reshaper_(setup, Reshaper::Struct::keeps_its_default) {
    require_items(setup, "spec");
    const auto spec = setup.list("spec");
    for (const std::string_view item : spec) {
      if (const auto pair = split_pair(item)) {
        const uint32_t type = type_named(setup, trimmed(pair->second));
        reshaper_.change(setup, FieldPath(setup, "spec", trimmed(pair->first)),
                         {[type](const Schema* old, Arena arena) { return cast_schema(*old, type, arena); },
                          [type](const Value& old, const Schema*, const Context& context) {
                            return cast(old, type, context.arena);
                          }});
      } else if (spec.size() == 1 && !item.contains(':')) {
        whole_type_ = type_named(setup, item);
      } else {
        setup.complain("spec", fmt::format("\"{}\" is not field:type. A bare type must be the only item.", item));
      }
    }
  }

 private:
  static uint32_t type_named(const Settings& settings, std::string_view typed) {
    const auto& types = cast_type_names;
    for (uint32_t index = 0; index < types.size(); ++index) {
      if (strcasecmp(types[index], std::string(typed).c_str()) == 0) return GRAFT_SCHEMA_BOOLEAN + index;
    }
    settings.complain("spec", fmt::format("\"{}\" is not one of {}.", typed, fmt::join(types, ", ")));
    return GRAFT_SCHEMA_STRING;
  }

  static Schema* cast_schema(const Schema& old, uint32_t type, Arena arena) {
    Schema* schema = arena.make(Schema{.type = type, .optional = old.optional});
    // A default that does not fit is no fault of a record that has a value.
    schema->fallback =
        with_schema(cast_if_it_fits(with_schema(old.fallback, &old), type, arena).value_or(null_value), schema);
    return schema;
  }

  // The whole keeps its name, unless that is a logical type's, which the new type would contradict.
  const Schema* whole_schema(const Schema& old, Arena arena) const {
    Schema* schema = cast_schema(old, whole_type_, arena);
    schema->doc = old.doc;
    if (view(old.name).starts_with("org.apache.kafka.connect.data.")) return schema;
    schema->name = old.name;
    schema->version = old.version;
    schema->parameters = old.parameters;
    return schema;
  }

  Value changed(const Value& value, const Context& context) override {
    if (is_null(value)) return value;
    if (whole_type_ == 0) return reshaper_.apply(value, context);
    const Value result = cast(value, whole_type_, context.arena);
    if (value.schema == nullptr) return result;
    return with_schema(result,
                       schemas_.of(*value.schema, context, [&] { return whole_schema(*value.schema, context.arena); }));
  }

  Reshaper reshaper_;
  uint32_t whole_type_ = 0;
  SchemaCache<const Schema*> schemas_;
};

class MaskField : public Transform {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.MaskField";
  static constexpr const char* doc = "Replaces fields by 0, false, nothing or the epoch, or by a given value.";

  static Options options() {
    return {Option::list("fields", "The fields.").required(),
            Option::text("replacement", "What strings and numbers become instead."), syntax_option, null_option};
  }

  explicit MaskField(const Setup& setup)
      : Transform(setup),
        reshaper_(setup, Reshaper::Struct::keeps_its_default),
        replacement_(setup.text("replacement")),
        number_(as_decimal(replacement_)) {
    require_items(setup, "fields");
    if (setup.is_set("replacement") && replacement_.empty()) setup.complain("replacement", "must not be empty.");
    for (const FieldPath& path : field_paths(setup, "fields")) {
      reshaper_.change(setup, path,
                       {[](const Schema* old, Arena) { return old; },
                        [this](const Value& old, const Schema*, const Context& context) {
                          return is_null(old) || replacement_.empty() ? blank(old) : replaced(old, context.arena);
                        }});
    }
  }

 private:
  // Empty if it is no number.
  static std::string as_decimal(std::string_view typed) {
    ArenaStorage storage;
    const auto json =
        try_parse_json(typed.substr(typed.starts_with('+') ? 1 : 0), storage.arena(), JsonNumbers::as_written);
    return json && (json->kind == GRAFT_INT || json->kind == GRAFT_DECIMAL) ? plain_decimal(to_json(*json)) : "";
  }

  static Value blank(const Value& old) {
    static constexpr graft_moment epoch{};
    static constexpr graft_duration no_time{};
    const bool is_struct = old.kind == GRAFT_MAP && old.schema != nullptr && old.schema->type == GRAFT_SCHEMA_STRUCT;
    if (is_struct || old.kind == GRAFT_BYTES || old.kind == GRAFT_POINT) {
      throw bad_record(
          fmt::format("{} cannot be masked. ReplaceField can exclude it", is_struct ? "a struct" : kind_name(old)));
    }
    switch (old.kind) {
      case GRAFT_STRING:
        return make_string("");
      case GRAFT_DECIMAL:
        return make_decimal("0");
      case GRAFT_TIME:
      case GRAFT_LOCAL_DATE_TIME:
      case GRAFT_DATE_TIME:
        return make_moment(old.kind, &epoch);
      case GRAFT_DURATION:
        return make_duration(&no_time);
      default:
        return Value{old.kind};
    }
  }

  Value replaced(const Value& old, Arena arena) const {
    if (old.kind == GRAFT_STRING) return make_string(replacement_);
    const bool is_number = old.kind == GRAFT_INT || old.kind == GRAFT_FLOAT || old.kind == GRAFT_DECIMAL;
    if (!is_number || number_.empty()) {
      throw bad_record(fmt::format("the \"replacement\" does not suit {}", kind_name(old)));
    }
    if (old.kind == GRAFT_DECIMAL) return make_decimal(number_);
    const uint32_t widest = old.kind == GRAFT_INT ? GRAFT_SCHEMA_INT64 : GRAFT_SCHEMA_FLOAT64;
    const bool has_width = old.schema != nullptr && old.schema->type >= GRAFT_SCHEMA_INT8 && old.schema->type < widest;
    return cast(make_decimal(number_), has_width ? old.schema->type : widest, arena);
  }

  Value changed(const Value& value, const Context& context) override {
    refuse_null(value);
    return reshaper_.apply(value, context);
  }

  Reshaper reshaper_;
  std::string_view replacement_;
  std::string number_;
};

// Adds or drops fields, and lets a null pass.
class Reshaping : public Transform {
 public:
  explicit Reshaping(const Setup& setup) : Transform(setup), reshaper_(setup, Reshaper::Struct::becomes_required) {}

 protected:
  Reshaper& reshaper() { return reshaper_; }

 private:
  Value changed(const Value& value, const Context& context) override {
    return is_null(value) ? value : reshaper_.apply(value, context);
  }

  Reshaper reshaper_;
};

class InsertField : public Reshaping {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.InsertField";
  static constexpr const char* doc =
      "Adds fields from the record's place and time, or a fixed one. A name that ends in ! is required in the schema.";

  static Options options() {
    return {Option::text("topic.field", "The field for the topic."),
            Option::text("partition.field", "The field for the partition."),
            Option::text("offset.field", "The field for the offset; only for sinks."),
            Option::text("timestamp.field", "The field for the record's time."),
            Option::text("static.field", "The field for static.value."),
            Option::text("static.value", "A string."),
            syntax_option,
            null_option};
  }

  explicit InsertField(const Setup& setup) : Reshaping(setup) {
    add(setup, "topic.field", required_schema<GRAFT_SCHEMA_STRING>,
        [](const Value&, const Schema*, const Context& context) { return make_string(view(context.record.topic)); });
    add(setup, "partition.field", required_schema<GRAFT_SCHEMA_INT32>,
        [](const Value&, const Schema*, const Context& context) {
          return context.record.partition < 0 ? null_value : make_int(context.record.partition);
        });
    add(setup, "offset.field", required_schema<GRAFT_SCHEMA_INT64>,
        [](const Value&, const Schema*, const Context& context) {
          if (context.record.offset < 0) throw bad_record("only a sink's records have an offset");
          return make_int(context.record.offset);
        });
    add(setup, "timestamp.field", timestamp_schema, [](const Value&, const Schema* target, const Context& context) {
      const int64_t millis = context.record.timestamp;
      if (millis < 0) return null_value;
      return target != nullptr ? moment_from_millis(GRAFT_LOCAL_DATE_TIME, millis, context.arena) : make_int(millis);
    });
    add(setup, "static.field", required_schema<GRAFT_SCHEMA_STRING>,
        [fixed = setup.text("static.value")](const Value&, const Schema*, const Context&) {
          return make_string(fixed);
        });
    if (!has_field_) setup.complain("", "InsertField needs one of its options that end in \".field\".");
    if (!setup.text("static.field").empty() && !setup.is_set("static.value")) {
      setup.complain("static.value", "is needed with static.field.");
    }
  }

 private:
  void add(const Setup& setup, std::string_view key, const Schema& required, decltype(FieldEdit::value) value) {
    std::string_view typed = setup.text(key);
    if (typed.empty()) return;
    has_field_ = true;
    const bool is_required = typed.ends_with('!');
    if (is_required || typed.ends_with('?')) typed.remove_suffix(1);
    const auto schema = [&required, is_required](const Schema*, Arena arena) {
      return is_required ? &required : made_optional(&required, arena);
    };
    reshaper().insert(setup, FieldPath(setup, key, typed), {schema, std::move(value)});
  }

  bool has_field_ = false;
};

class ReplaceField : public Reshaping {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.ReplaceField";
  static constexpr const char* doc = "Drops and renames fields.";

  static Options options() {
    return {Option::list("exclude", "The fields to drop, even if they are included."),
            Option::list("include", "The only fields to keep."),
            Option::list("renames", "Items of old:new. A nested field stays where it is, so the new name is no path."),
            Option::list("blacklist", "Kafka 3's name for exclude."),
            Option::list("whitelist", "Kafka 3's name for include."),
            syntax_option,
            null_option};
  }

  // Kafka 4 ignores the old names, and so lets through what they were meant to hold back.
  explicit ReplaceField(const Setup& setup) : Reshaping(setup) {
    for (const FieldPath& path : field_paths(setup, setup.is_set("exclude") ? "exclude" : "blacklist")) {
      reshaper().exclude(path);
    }
    for (const FieldPath& path : field_paths(setup, setup.is_set("include") ? "include" : "whitelist")) {
      reshaper().include(path);
    }
    for (const std::string_view item : setup.list("renames")) {
      if (const auto pair = split_pair(item)) {
        reshaper().rename(FieldPath(setup, "renames", pair->first), pair->second);
      } else {
        setup.complain("renames", fmt::format("\"{}\" is not old:new.", item));
      }
    }
  }
};

}  // namespace

void add_field_changes(Catalog& catalog) {
  catalog.add_key_and_value<Cast>();
  catalog.add_key_and_value<InsertField>();
  catalog.add_key_and_value<MaskField>();
  catalog.add_key_and_value<ReplaceField>();
}

}  // namespace graft::transforms
