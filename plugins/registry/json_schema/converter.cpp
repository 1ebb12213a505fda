#include "graft/probe.hpp"
#include "plan.hpp"
#include "plugins/registry/formats.hpp"
#include "plugins/registry/registry_converter.hpp"
#include "plugins/support/json.hpp"

namespace graft::registry {
namespace json_schema {
namespace {

class JsonSchemaCodec : public Codec {
 public:
  JsonSchemaCodec(const SchemaSource& source, Mapping mapping) : plan_(source, mapping), mapping_(mapping) {
    const Node& root = *plan_.root;
    record_name = (root.kind == Kind::nullable ? *root.branches[0] : root).title;
  }

  Value read(std::string_view body, Arena arena) const override {
    const auto json = try_parse_json(body, arena, JsonNumbers::as_written);
    if (!json) refuse(json.error().message());
    return from_json(plan_.root, *json, body.size(), mapping_, arena);
  }

  void write(const Value& value, std::string& out, Arena arena) const override {
    append_json(out, to_json(*plan_.root, value, arena));
  }

 private:
  Plan plan_;
  Mapping mapping_;
};

class JsonSchemaFormat : public Format {
 public:
  explicit JsonSchemaFormat(const Settings& settings)
      : mapping_{.flattens_unions = settings.boolean("flatten.unions"),
                 .null_takes_default = !settings.boolean("ignore.default.for.nullables"),
                 .has_numeric_decimals = settings.text("decimal.format") == "NUMERIC",
                 .is_open = settings.boolean("object.additional.properties")} {}

  std::string_view type() const override { return "JSON"; }

  std::unique_ptr<Codec> compile(const SchemaSource& source, const MessageChoice& /*choice*/) const override {
    return std::make_unique<JsonSchemaCodec>(source, mapping_);
  }

  std::string describe(const Schema* schema) const override { return json_schema::describe(schema, mapping_); }

 private:
  Mapping mapping_;
};

struct JsonSchemaConverter : RegistryConverter {
  static constexpr const char* name = "io.confluent.connect.json.JsonSchemaConverter";
  static constexpr const char* doc = "JSON, with its JSON Schemas in a Schema Registry.";

  static Options options() {
    return options_and({
        keeps_nulls_option,
        Option::text("decimal.format", "How a Decimal is written. Both forms are read.")
            .choices("BASE64,NUMERIC")
            .fallback("BASE64"),
        Option::boolean("object.additional.properties", "Whether the schemas written allow other properties.")
            .fallback("true"),
        Option::boolean("json.fail.invalid.schema",
                        "Types and required properties are always checked, and nothing else is.")
            .fallback("false"),
    });
  }

  JsonSchemaConverter(const Settings& settings, Host host)
      : RegistryConverter(settings, host, std::make_unique<JsonSchemaFormat>(settings)) {
    if (!settings.boolean("json.fail.invalid.schema")) return;
    host.notice("json-validation",
                "json.fail.invalid.schema checks types and required properties. Ranges, patterns and other constraints "
                "are not checked.");
  }
};

}  // namespace
}  // namespace json_schema

const graft_plugin* json_schema_converter() { return converter<json_schema::JsonSchemaConverter>(); }
const graft_plugin* json_schema_probe() { return converter_probe<json_schema::JsonSchemaConverter>(); }

}  // namespace graft::registry
