#include "plugins/converters/converters.hpp"

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "connectors/graph/values.hpp"
#include "connectors/values/value_reader.hpp"
#include "graft/plugin.hpp"
#include "plugins/support/json.hpp"
#include "tests/unit/support/harness.hpp"

using namespace graft;
using namespace graft::converters;
using namespace std::literals;
using Catch::Matchers::ContainsSubstring;

namespace {

// A rejection is thrown.
struct Converter : test::Harness {
  using Harness::Harness;

  Value read(std::string_view bytes) {
    const graft_encoded input{text("topic"),
                              {bytes.data() != nullptr ? arena().copy(bytes).data() : nullptr, bytes.size()}};
    Value value{};
    call(&graft_converter::read, &input, size_t{1}, &value);
    if (!rejections().empty()) throw bad_record(rejections()[0].message);
    return value;
  }

  std::string write(const Value& value) {
    graft_encoded output{text("topic")};
    call(&graft_converter::write, &value, size_t{1}, &output);
    if (!rejections().empty()) throw bad_record(rejections()[0].message);
    return is_absent(output.bytes) ? "(tombstone)" : std::string(view(output.bytes));
  }
};

std::string envelope(std::string_view schema, std::string_view payload) {
  return fmt::format(R"({{"schema":{},"payload":{}}})", schema, payload);
}

std::string named(std::string_view type, std::string_view name, std::string_view more = "") {
  return fmt::format(R"({{"type":"{}","optional":false,"name":"{}"{}}})", type, name, more);
}

std::string struct_of(std::string_view name, std::string_view type, std::initializer_list<std::string_view> fields) {
  std::string listed;
  for (const auto field : fields)
    listed += fmt::format(R"({}{{"field":"{}","type":"{}","optional":true}})", listed.empty() ? "" : ",", field, type);
  return named("struct", name, fmt::format(R"(,"fields":[{}])", listed));
}

const core::Config plain{{"schemas.enable", "false"}};
const std::string decimal = named("bytes", "org.apache.kafka.connect.data.Decimal", R"(,"parameters":{"scale":"2"})");
const std::string plant =
    R"({"type":"struct","fields":[{"type":"int8","optional":false,"field":"tag"},)"
    R"({"type":"string","optional":true,"default":"pear","field":"kind"}],"optional":true,"name":"a{\"","version":2,"doc":"d"})";

struct ReaderPlugin : neo4j::ValueReader {
  static constexpr const char* name = "reader";
  static constexpr const char* doc = "Holds a ValueReader.";
  ReaderPlugin(const Settings& settings, Host /*host*/) : ValueReader(settings) {}
  void decode(Call /*call*/, const Record& /*record*/, Output<Change> /*output*/) {}
};

std::string as_neo4j_sees(const Value& value, const core::Config& options = {}, bool is_key = false) {
  test::Harness harness(decoder<ReaderPlugin>(), options);
  const auto& reader = *static_cast<ReaderPlugin*>(harness.self());
  const Value seen = is_key ? reader.key(value, harness.arena()) : reader.value(value, harness.arena());
  return seen.kind == GRAFT_MAP ? to_json(seen) : graph::render(seen);
}

}  // namespace

TEST_CASE("an envelope is read by its schema and written back the same") {
  Converter json(json_converter());
  const auto check = [&](std::string_view schema, std::string_view payload, std::string_view meaning) {
    const Value value = json.read(envelope(schema, payload));
    CHECK(to_json(value) == meaning);
    CHECK(json.write(value) == envelope(schema, payload));
  };
  check(plant, R"({"tag":-128,"kind":"fig"})", R"({"tag":-128,"kind":"fig"})");
  check(plant, "null", "null");
  check(decimal, R"("BOI=")", "12.50");
  check(named("int32", "org.apache.kafka.connect.data.Date"), "19783", R"("2024-03-01")");
  check(named("int32", "org.apache.kafka.connect.data.Time"), "3723004", R"("01:02:03.004")");
  check(named("int64", "org.apache.kafka.connect.data.Timestamp"), "-1", R"("1969-12-31T23:59:59.999")");
  check(named("int64", "io.debezium.time.MicroTimestamp"), "5", "5");
  check(R"({"type":"array","items":{"type":"double","optional":true},"optional":false})", R"([1.5,"NaN",null])",
        R"([1.5,"NaN",null])");
  check(
      R"({"type":"map","keys":{"type":"int32","optional":false},"values":{"type":"bytes","optional":false},"optional":false})",
      R"([[1,"AA=="]])", R"([[1,"AA=="]])");
  check("null", R"({"a":1.5})", R"({"a":1.5})");
  CHECK(json.write(json.read({})) == "(tombstone)");
}

TEST_CASE("an envelope means the same in any layout, cached or not") {
  for (const auto* size : {"0", "1", "1000"}) {
    Converter json(json_converter(), {{"schemas.cache.size", size}});
    for (int round = 0; round < 2; ++round) {
      CHECK(to_json(json.read(fmt::format(R"({{"payload":{{"tag":1}},"schema":{}}})", plant))) ==
            R"({"tag":1,"kind":"pear"})");
      CHECK(to_json(json.read(fmt::format(" {{ \"schema\" : {} ,\n\"payload\" : {{\"tag\":2}} }}\n", plant))) ==
            R"({"tag":2,"kind":"pear"})");
      CHECK(to_json(json.read(envelope(decimal, "12345678901234567890.10"))) == "12345678901234567890.10");
      CHECK_THROWS_WITH(json.read(envelope(decimal, R"(1,"more":2)")),
                        ContainsSubstring("requires \"schema\" and \"payload\""));
    }
  }
}

TEST_CASE("JsonConverter's options") {
  const std::string message = envelope(plant, R"({"kind":null,"tag":1})");
  Converter usual(json_converter());
  CHECK(to_json(usual.read(message)) == R"({"tag":1,"kind":null})");
  CHECK(usual.write(usual.read(message)) == envelope(plant, R"({"tag":1,"kind":null})"));
  CHECK(to_json(Converter(json_converter(), {{"replace.null.with.default", "true"}}).read(message)) ==
        R"({"tag":1,"kind":"pear"})");
  CHECK(to_json(Converter(json_converter(), {{"replace.null.with.default", "false"}})
                    .read(envelope(plant, R"({"tag":1})"))) == R"({"tag":1,"kind":null})");
  Converter selecting(json_converter(), {{"schema.content", plant}});
  CHECK(to_json(selecting.read(R"({"tag":3,"other":2})")) == R"({"tag":3,"kind":"pear"})");
  CHECK_THAT(selecting.report().notices.at(0), ContainsSubstring("does not declare"));
  CHECK_THROWS_AS(Converter(json_converter(), {{"schema.content", R"({"type":"float64"})"}}), core::Refusal);

  const Value price = usual.read(envelope(decimal, "12.5"));
  CHECK(Converter(json_converter(), plain).write(price) == R"("BOI=")");
  CHECK(Converter(json_converter(), {{"schemas.enable", "false"}, {"decimal.format", "numeric"}}).write(price) ==
        "12.5");

  Converter schemaless(json_converter(), plain);
  CHECK(schemaless.write(schemaless.read(message)) == message);
  CHECK_THAT(schemaless.report().notices.at(0), ContainsSubstring("value.converter.schemas.enable=true"));
}

TEST_CASE("a payload that does not fit its schema is refused, never bent") {
  Converter json(json_converter());
  const auto refuses = [&](std::string_view schema, std::string_view payload, const char* reason) {
    CHECK_THROWS_WITH(json.read(envelope(schema, payload)), ContainsSubstring(reason));
  };
  refuses(plant, R"({"tag":128})", "payload.tag is out of range, but its schema says int8");
  refuses(plant, R"({"tag":"1"})", "payload.tag is a string");
  refuses(plant, R"({"tag":1.5})", "payload.tag is a number that is no 64-bit integer");
  refuses(plant, R"({"tag":1,"kind":2})", "payload.kind is an integer");
  refuses(plant, "{}", "payload.tag is missing");
  refuses(plant, R"({"tag":1,"other":2})", "payload.other is not declared");
  refuses(R"({"type":"int64"})", "18446744073709551617", "no 64-bit integer");
  refuses("null", "18446744073709551617", "does not fit in 64 bits");
  refuses(R"({"type":"float"})", "1e39", "out of range");
  refuses(R"({"type":"array","items":{"type":"bytes"}})", R"(["AA==","?"])",
          "payload[1] is a string that is not base64");
  refuses(named("int32", "org.apache.kafka.connect.data.Time"), "86400000", "not a time of day");
  refuses(named("bytes", "org.apache.kafka.connect.data.Decimal"), R"("AA==")", "\"scale\"");
  refuses(R"({"type":"array"})", "[]", "\"items\" must be a map");
  refuses(R"({"type":"struct","fields":[1]})", "{}", "\"field\" must be a string");

  std::string growing = R"("type":"int8","default":1)";
  for (int level = 0; level < 12; ++level) {
    growing =
        fmt::format(R"("type":"array","items":{{{}}},"default":[null,null,null,null,null,null,null,null])", growing);
  }
  refuses('{' + growing + '}', "null", "over a million values");
}

TEST_CASE("an error says what the bytes look like, and does not quote them") {
  Converter key(json_converter(), {}, GRAFT_ROLE_KEY);
  const auto advises = [&](std::string_view bytes, const char* advice) {
    CHECK_THROWS_WITH(key.read(bytes), ContainsSubstring(advice) && !ContainsSubstring("hunter2"));
  };
  advises(R"({"password":"hunter2"})", "set key.converter.schemas.enable=false");
  advises("hunter2", "plain text: set key.converter=org.apache.kafka.connect.storage.StringConverter");
  advises("\0\0\0\1\2hunter2"sv, "Schema Registry framing (schema id 258): set key.converter to AvroConverter");
  advises("\0\0\0\0\7{\"hunter2\":1}"sv, "(schema id 7): set key.converter to JsonSchemaConverter");
  advises("\x1F\x8B\x08hunter2", "compressed with gzip");
  advises("\xFF\xFE{\0}\0"sv, "UTF-16");
  advises(R"({"hunter2":})", "the key is invalid JSON at byte 11");
  CHECK(is_null(key.read("")));
  CHECK_THROWS_WITH(Converter(json_converter(), plain).read(""), ContainsSubstring("the value is empty"));
}

TEST_CASE("StringConverter and ByteArrayConverter") {
  Converter json(json_converter());
  Converter string(string_converter());
  CHECK(string.write(string.read("Zoë")) == "Zoë");
  CHECK(string.write(string.read("")).empty());
  CHECK(string.write(string.read({})) == "(tombstone)");
  CHECK(string.write(json.read(envelope(struct_of("s", "string", {"a", "b", "c"}), R"({"a":"x","c":"y"})"))) ==
        "Struct{a=x,c=y}");
  CHECK(string.write(parse_json(R"({"a":[1,2.0],"b":null})", json.arena())) == "{a=[1, 2.0], b=null}");
  CHECK_THROWS_WITH(string.read("Zo\xEB"), ContainsSubstring("not UTF-8 text"));

  Converter key(string_converter(), {}, GRAFT_ROLE_KEY);
  CHECK(key.read("Zo\xEB").kind == GRAFT_BYTES);
  CHECK_THAT(key.report().notices.at(0), ContainsSubstring("passed on as bytes"));

  Converter latin(string_converter(), {{"converter.encoding", "ISO-8859-1"}});
  CHECK(view(latin.read("Zo\xEB")) == "Zoë");
  CHECK(latin.write(make_string("Zoë")) == "Zo\xEB");
  CHECK_THROWS_WITH(latin.write(make_string("木")), ContainsSubstring("lacks"));
  CHECK_THROWS_AS(Converter(string_converter(), {{"converter.encoding", "runes"}}), core::Refusal);

  Converter bytes(byte_array_converter());
  CHECK(bytes.write(bytes.read("\0\xFF"sv)) == "\0\xFF"sv);
  CHECK_THROWS_WITH(bytes.write(make_int(1)), ContainsSubstring("writes only bytes"));
}

TEST_CASE("a header's type is guessed, and it is written back the same") {
  Converter header(header_converter(), {}, GRAFT_ROLE_HEADER);
  for (const auto& [bytes, kind] : {std::pair{"true", GRAFT_BOOL},
                                    {"-42", GRAFT_INT},
                                    {"1.5", GRAFT_FLOAT},
                                    {"18446744073709551617", GRAFT_DECIMAL},
                                    {"0.10000000000000000001", GRAFT_DECIMAL},
                                    {"2024-03-01", GRAFT_DATE},
                                    {"10:15:00.000Z", GRAFT_LOCAL_TIME},
                                    {"2024-03-01T10:15:00.123Z", GRAFT_LOCAL_DATE_TIME},
                                    {R"([1,"a"])", GRAFT_LIST},
                                    {R"({"a":1})", GRAFT_MAP},
                                    {"north", GRAFT_STRING},
                                    {"", GRAFT_STRING},
                                    {"-", GRAFT_STRING},
                                    {"007", GRAFT_STRING},
                                    {"12e45", GRAFT_STRING},
                                    {"1.2.3", GRAFT_STRING},
                                    {"[INFO]", GRAFT_STRING},
                                    {"2024-13-01", GRAFT_STRING}}) {
    CAPTURE(bytes);
    CHECK(header.read(bytes).kind == static_cast<uint32_t>(kind));
    CHECK(header.write(header.read(bytes)) == bytes);
  }
  CHECK(header.read("200").schema->type == GRAFT_SCHEMA_INT16);
  CHECK(header.read("\xFF").kind == GRAFT_BYTES);
}

TEST_CASE("Neo4j sees JSON inside text as the options say") {
  Converter string(string_converter());
  const core::Config any{{"json.in.text", "any"}};
  const core::Config required{{"json.in.text", "required"}};
  CHECK(as_neo4j_sees(string.read(R"( {"a": 1})")) == R"({"a":1})");
  CHECK(as_neo4j_sees(string.read("[1]"), {{"json.in.text", "never"}}) == R"("[1]")");
  CHECK(as_neo4j_sees(string.read("[INFO] up")) == R"("[INFO] up")");
  CHECK(as_neo4j_sees(string.read("42"), {}, true) == R"("42")");
  CHECK(as_neo4j_sees(string.read("42"), any, true) == "42");
  CHECK(as_neo4j_sees(string.read("007"), any, true) == R"("007")");
  CHECK(as_neo4j_sees(make_string("42"), any) == R"("42")");
  CHECK(as_neo4j_sees(string.read("{x"), any) == R"("{x")");
  CHECK(as_neo4j_sees(string.read("north"), required, true) == R"("north")");
  CHECK_THROWS_WITH(as_neo4j_sees(string.read("north"), required), ContainsSubstring("invalid JSON"));
  CHECK_THROWS_WITH(as_neo4j_sees(string.read("{x")), ContainsSubstring("invalid JSON"));
  CHECK_THROWS_WITH(as_neo4j_sees(string.read("[18446744073709551617]"), any), ContainsSubstring("64 bits"));
}

TEST_CASE("Neo4j sees decimals and named schemas as its own types") {
  Converter json(json_converter());
  const auto sees = [&](std::string_view schema, std::string_view payload, const core::Config& options = {}) {
    return as_neo4j_sees(json.read(envelope(schema, payload)), options);
  };
  CHECK(sees(decimal, "12.50") == "12.5");
  CHECK(sees(decimal, "12.50", {{"decimals", "text"}}) == R"("12.50")");
  CHECK(sees(decimal, "12345678901234567.89") == R"("12345678901234567.89")");
  CHECK(sees(named("string", "org.neo4j.connectors.kafka.LocalDate"), R"("2024-03-01")") == "date(2024-03-01)");
  CHECK(sees(named("string", "LocalDate"), R"("2024-03-01")", {{"named.types", "false"}}) == R"("2024-03-01")");
  CHECK_THROWS_WITH(sees(named("string", "LocalDate"), R"("soon")"), ContainsSubstring("cannot be read as a date"));
  CHECK(sees(struct_of("x.Point", "int32", {"dimension", "srid", "x", "y"}),
             R"({"dimension":2,"srid":7203,"x":1,"y":2})") == "point(7203, 1.0, 2.0)");
  CHECK(sees(struct_of("other.Point", "int32", {"x", "y"}), R"({"x":1,"y":2})") == R"({"x":1,"y":2})");
  CHECK(sees(struct_of("", "int32", {"e0", "e1"}), R"({"e0":1,"e1":2})") == "[1, 2]");
  CHECK(sees(struct_of("google.type.Date", "int32", {"year", "month", "day"}), R"({"year":2024,"month":3,"day":1})") ==
        "date(2024-03-01)");
  CHECK(sees(struct_of("google.type.TimeOfDay", "int32", {"hours", "nanos"}), R"({"hours":1})") ==
        "localtime(01:00:00.000000000)");
  CHECK(sees(struct_of("google.protobuf.Timestamp", "int64", {"seconds", "nanos"}), R"({"seconds":1,"nanos":2})") ==
        "localdatetime(1970-01-01T00:00:01.000000002)");
  CHECK(sees(named("struct", "confluent.type.Decimal",
                   R"(,"fields":[{"field":"value","type":"bytes"},{"field":"scale","type":"int32"}])"),
             R"({"value":"BOI=","scale":2})") == "12.5");
  CHECK(sees(R"({"type":"map","keys":{"type":"int8"},"values":)" + decimal + '}', "[[1,0.5]]") == R"({"1":0.5})");
}

TEST_CASE("numbers and booleans are big-endian, and are never changed to fit") {
  const auto check = [](const graft_plugin* plugin, std::string_view bytes, std::string_view json,
                        const Value& misfit) {
    Converter converter(plugin);
    CHECK(to_json(converter.read(bytes)) == json);
    CHECK(converter.write(parse_json(json, converter.arena())) == bytes);
    CHECK(is_null(converter.read({})));
    CHECK(converter.write(null_value) == "(tombstone)");
    CHECK_THROWS_WITH(converter.read("abc"), ContainsSubstring("has 3 bytes"));
    CHECK_THROWS_WITH(converter.write(misfit), ContainsSubstring("cannot hold"));
  };
  check(number_converter<int16_t>(), "\xFF\xFE", "-2", make_int(32768));
  check(number_converter<int32_t>(), "\0\0\1\2"sv, "258", make_int(int64_t{1} << 31));
  check(number_converter<int64_t>(), "\x80\0\0\0\0\0\0\0"sv, "-9223372036854775808", make_float(1));
  check(number_converter<float>(), "\x3D\xCC\xCC\xCD", "0.1", make_float(0.123456789012));
  check(number_converter<double>(), "\x3F\xF8\0\0\0\0\0\0"sv, "1.5", make_string("1.5"));
  check(number_converter<bool>(), "\1", "true", make_int(1));
  CHECK_THROWS_WITH(Converter(number_converter<bool>()).read("\2"), ContainsSubstring("neither 0 nor 1"));
}
