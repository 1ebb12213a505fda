#include "graft/probe.hpp"
#include "plan.hpp"
#include "plugins/registry/formats.hpp"
#include "plugins/registry/registry_converter.hpp"

namespace graft::registry {
namespace avro {
namespace {

class AvroCodec : public Codec {
 public:
  AvroCodec(const SchemaSource& source, Mapping mapping) : plan_(source, mapping), root_(*plan_.root) {
    record_name = (root_.op == Op::nullable ? *root_.items : root_).name;
  }

  Value read(std::string_view body, Arena arena) const override {
    if (root_.op != Op::bytes) return avro::read(root_, body, arena);
    std::string sized;
    avro::write(plain_bytes_, make_bytes(body), Writing::data, sized, arena);
    return avro::read(root_, arena.copy(sized), arena);
  }

  // Bytes that are the whole record go without their length.
  void write(const Value& value, std::string& out, Arena arena) const override {
    if (root_.op != Op::bytes) return avro::write(root_, value, Writing::data, out, arena);
    std::string sized;
    avro::write(root_, value, Writing::data, sized, arena);
    out += view(avro::read(plain_bytes_, sized, arena));
  }

  // The writer knows all of Avro's rules for fitting a value to a schema, so the value passes through it.
  Value read_evolved(const Codec& writer, std::string_view body, Arena arena) const override {
    std::string evolved;
    avro::write(root_, writer.read(body, arena), Writing::evolved, evolved, arena);
    return avro::read(root_, arena.copy(evolved), arena);
  }

 private:
  Plan plan_;
  const Node& root_;
  Node plain_bytes_{Op::bytes};
};

class AvroFormat : public Format {
 public:
  explicit AvroFormat(const Settings& settings)
      : mapping_{.flattens_unions = settings.boolean("flatten.unions"),
                 .null_takes_default = !settings.boolean("ignore.default.for.nullables"),
                 .reads_all_times = settings.boolean("all.time.types"),
                 .has_full_branch_names = settings.boolean("enhanced.avro.schema.support"),
                 .has_connect_metadata = settings.boolean("connect.meta.data"),
                 .scrubs_names = settings.boolean("scrub.invalid.names")} {}

  std::string_view type() const override { return "AVRO"; }

  std::unique_ptr<Codec> compile(const SchemaSource& source, const MessageChoice& /*choice*/) const override {
    return std::make_unique<AvroCodec>(source, mapping_);
  }

  std::string describe(const Schema* schema) const override { return avro::describe(schema, mapping_); }

 private:
  Mapping mapping_;
};

struct AvroConverter : RegistryConverter {
  static constexpr const char* name = "io.confluent.connect.avro.AvroConverter";
  static constexpr const char* doc = "Avro, with its schemas in a Schema Registry.";

  static Options options() {
    return options_and({
        keeps_nulls_option,
        scrub_option,
        Option::boolean("all.time.types",
                        "Read micro- and nanosecond times and local timestamps as times, and not as integers.")
            .fallback("false"),
        Option::boolean("enhanced.avro.schema.support", "Name a union's branches with their namespaces.")
            .fallback("false"),
        Option::boolean("connect.meta.data", "Keep Kafka Connect's names and parameters in the schemas written.")
            .fallback("true"),
    });
  }

  AvroConverter(const Settings& settings, Host host)
      : RegistryConverter(settings, host, std::make_unique<AvroFormat>(settings)) {}
};

}  // namespace
}  // namespace avro

const graft_plugin* avro_converter() { return converter<avro::AvroConverter>(); }
const graft_plugin* avro_probe() { return converter_probe<avro::AvroConverter>(); }

}  // namespace graft::registry
