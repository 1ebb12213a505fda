#include "graft/probe.hpp"
#include "plan.hpp"
#include "plugins/registry/formats.hpp"
#include "plugins/registry/registry_converter.hpp"

namespace graft::registry {
namespace protobuf {
namespace {

class ProtobufCodec : public Codec {
 public:
  ProtobufCodec(const SchemaSource& source, const MessageChoice& choice, Mapping mapping)
      : plan_(source, choice, mapping), root_(plan_.messages.front()) {
    record_name = root_.name;
    indexes = plan_.indexes;
  }

  Value read(std::string_view body, Arena arena) const override { return protobuf::read(root_, body, arena); }
  void write(const Value& value, std::string& out, Arena arena) const override {
    protobuf::write(root_, value, out, arena);
  }

 private:
  Plan plan_;
  const Message& root_;
};

class ProtobufFormat : public Format {
 public:
  explicit ProtobufFormat(const Settings& settings)
      : mapping_{.flattens_unions = settings.boolean("flatten.unions"),
                 .numbers_unions = settings.boolean("generate.index.for.unions"),
                 .reads_enums_as_numbers = settings.boolean("int.for.enums"),
                 .has_wrappers = settings.boolean("wrapper.for.nullables"),
                 .has_optionals = settings.boolean("optional.for.nullables"),
                 .scrubs_names = settings.boolean("scrub.invalid.names")} {}

  std::string_view type() const override { return "PROTOBUF"; }

  std::unique_ptr<Codec> compile(const SchemaSource& source, const MessageChoice& choice) const override {
    return std::make_unique<ProtobufCodec>(source, choice, mapping_);
  }

  std::string describe(const Schema* schema) const override { return protobuf::describe(schema, mapping_); }

 private:
  Mapping mapping_;
};

struct ProtobufConverter : RegistryConverter {
  static constexpr const char* name = "io.confluent.connect.protobuf.ProtobufConverter";
  static constexpr const char* doc = "Protobuf, with its schemas in a Schema Registry.";

  static Options options() {
    return options_and({
        scrub_option,
        Option::boolean("generate.index.for.unions", "Add its index to a oneof's name, as in kind_0.").fallback("true"),
        Option::boolean("int.for.enums", "Read an enum as its number, and not as its symbol.").fallback("false"),
        Option::boolean("optional.for.nullables", "Write a scalar that may be null as an optional field.")
            .fallback("true"),
        Option::boolean("wrapper.for.nullables", "Take StringValue and its like for scalars that may be null.")
            .fallback("false"),
    });
  }

  ProtobufConverter(const Settings& settings, Host host)
      : RegistryConverter(settings, host, std::make_unique<ProtobufFormat>(settings)) {}
};

}  // namespace
}  // namespace protobuf

const graft_plugin* protobuf_converter() { return converter<protobuf::ProtobufConverter>(); }
const graft_plugin* protobuf_probe() { return converter_probe<protobuf::ProtobufConverter>(); }

}  // namespace graft::registry
