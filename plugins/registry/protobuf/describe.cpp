// From a Kafka Connect schema to a .proto file. Fields are numbered in their order.
#include <fmt/format.h>

#include "plan.hpp"
#include "plugins/converters/json_schema.hpp"
#include "plugins/registry/mapping/connect_schemas.hpp"

namespace graft::registry::protobuf {
namespace {

struct Scalar {
  std::string_view type;
  std::string_view wrapper;
};

// From GRAFT_SCHEMA_BOOLEAN on.
constexpr std::array<Scalar, GRAFT_SCHEMA_BYTES> scalars{{
    {"bool", "BoolValue"},
    {"int32", "Int32Value"},
    {"int32", "Int32Value"},
    {"int32", "Int32Value"},
    {"int64", "Int64Value"},
    {"float", "FloatValue"},
    {"double", "DoubleValue"},
    {"string", "StringValue"},
    {"bytes", "BytesValue"},
}};

struct Logical {
  std::string_view schema_name;
  std::string_view type;
  std::string_view file;
};

constexpr std::array<Logical, 4> logicals{{
    {decimal_schema_name, ".confluent.type.Decimal", "confluent/type/decimal.proto"},
    {date_schema_name, ".google.type.Date", "google/type/date.proto"},
    {time_schema_name, ".google.type.TimeOfDay", "google/type/timeofday.proto"},
    {timestamp_schema_name, ".google.protobuf.Timestamp", "google/protobuf/timestamp.proto"},
}};

const Logical* logical_of(const Schema& schema) {
  const auto* found = std::ranges::find(logicals, view(schema.name), &Logical::schema_name);
  return found != logicals.end() ? found : nullptr;
}

const Schema& needed(const Schema* schema) {
  if (schema != nullptr) return *schema;
  refuse(
      "Protobuf needs a schema, and this has none. Register one and set the converter's use.latest.version=true, or "
      "use "
      "AvroConverter or JsonConverter");
}

class Describer {
 public:
  explicit Describer(Mapping mapping) : mapping_(mapping) {}

  std::string file(const Schema& root) {
    if (root.type <= GRAFT_SCHEMA_BYTES && logical_of(root) == nullptr) {
      const auto [type, wrapper] = scalars.at(root.type - GRAFT_SCHEMA_BOOLEAN);
      return fmt::format("syntax = \"proto3\";\npackage google.protobuf;\n\nmessage {} {{\n  {} value = 1;\n}}\n",
                         wrapper, type);
    }
    if (root.type != GRAFT_SCHEMA_STRUCT) {
      refuse("Protobuf holds a struct or a plain scalar: put this in a struct, as the transform HoistField does");
    }
    const std::string_view name = view(root.name);
    std::string head = "syntax = \"proto3\";\n";
    if (name.contains('.')) {
      const std::string package = valid_full_name(name.substr(0, name.rfind('.')), mapping_.scrubs_names);
      head += fmt::format("package {};\n", package);
      scope_ = fmt::format(".{}.", package);
    }
    structure(root);
    for (const std::string_view each : imports_) head += fmt::format("import \"{}\";\n", each);
    return fmt::format("{}\n{}", head, fmt::join(messages_, "\n"));
  }

 private:
  std::string structure(const Schema& schema) {
    if (schema.name.size == 0) return message(schema, "ConnectDefault1", fields(schema));
    return message(schema, valid_name(last_part(view(schema.name)), mapping_.scrubs_names), fields(schema));
  }

  // All messages are at the top of the file, where no field's name is in their way.
  std::string message(const Schema& schema, const std::string& wanted, std::span<const graft_field> all) {
    const auto [name, is_new] = names_.name(schema, wanted);
    if (!is_new) return scope_ + name;
    const size_t place = messages_.size();
    messages_.emplace_back();
    std::string body;
    for (size_t index = 0; index < all.size(); ++index) {
      within(view(all[index].name), [&] {
        const Schema& own = needed(all[index].schema);
        const std::string declared = labelled_type(own);
        body += fmt::format("  {} {} = {}{};\n", declared, valid_name(view(all[index].name), mapping_.scrubs_names),
                            index + 1, metadata(own));
      });
    }
    messages_[place] = fmt::format("message {} {{\n{}}}\n", name, body);
    return scope_ + name;
  }

  std::string labelled_type(const Schema& schema) {
    if (schema.type == GRAFT_SCHEMA_ARRAY) return "repeated " + type(needed(schema.items));
    if (schema.type == GRAFT_SCHEMA_MAP) return map(schema);
    if (schema.optional == 0 || schema.type == GRAFT_SCHEMA_STRUCT || logical_of(schema) != nullptr)
      return type(schema);
    if (!mapping_.has_wrappers) return (mapping_.has_optionals ? "optional " : "") + type(schema);
    imports_.insert("google/protobuf/wrappers.proto");
    return fmt::format(".google.protobuf.{}", scalars.at(schema.type - GRAFT_SCHEMA_BOOLEAN).wrapper);
  }

  // Protobuf's own maps hold neither nulls nor lists, and few kinds of key.
  std::string map(const Schema& schema) {
    const Schema& keys = needed(schema.keys);
    const Schema& values = needed(schema.items);
    const bool is_key =
        (keys.type <= GRAFT_SCHEMA_INT64 || keys.type == GRAFT_SCHEMA_STRING) && logical_of(keys) == nullptr;
    const bool is_plural = values.type == GRAFT_SCHEMA_ARRAY || values.type == GRAFT_SCHEMA_MAP;
    if (is_key && !is_plural && keys.optional == 0 && values.optional == 0) {
      return fmt::format("map<{}, {}>", type(keys), type(values));
    }
    const std::array<graft_field, 2> both{{{text("key"), &keys}, {text("value"), &values}}};
    return "repeated " + message(schema, fmt::format("Map{}Entry", messages_.size()), both);
  }

  std::string type(const Schema& schema) {
    if (const Logical* logical = logical_of(schema)) {
      imports_.insert(logical->file);
      return std::string(logical->type);
    }
    if (schema.type == GRAFT_SCHEMA_STRUCT) return structure(schema);
    if (schema.type > GRAFT_SCHEMA_BYTES) refuse("Protobuf has no list of lists or of maps");
    return std::string(scalars.at(schema.type - GRAFT_SCHEMA_BOOLEAN).type);
  }

  // What Confluent's converter needs to restore the Kafka Connect type.
  std::string metadata(const Schema& schema) {
    const bool is_decimal = view(schema.name) == decimal_schema_name;
    if (!is_decimal && schema.type != GRAFT_SCHEMA_INT8 && schema.type != GRAFT_SCHEMA_INT16) return "";
    imports_.insert("confluent/meta.proto");
    return fmt::format(
        R"( [(confluent.field_meta) = {{ params: [{{ key: "{}", value: "{}" }}] }}])",
        is_decimal ? "scale" : "connect.type",
        is_decimal ? std::to_string(converters::scale_of(schema)) : std::string(converters::type_name(schema)));
  }

  Mapping mapping_;
  std::string scope_ = ".";
  std::set<std::string_view> imports_;
  std::vector<std::string> messages_;
  TypeNames names_;
};

}  // namespace

std::string describe(const Schema* schema, Mapping mapping) { return Describer(mapping).file(needed(schema)); }

}  // namespace graft::registry::protobuf
