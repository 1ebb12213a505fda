// Whatever the bytes or the schema, the outcome is a sound value or a bad record.
#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "plugins/registry/avro/plan.hpp"
#include "plugins/registry/json_schema/plan.hpp"
#include "plugins/registry/mapping/connect_schemas.hpp"
#include "plugins/registry/mapping/wire.hpp"
#include "plugins/registry/protobuf/plan.hpp"
#include "plugins/support/json.hpp"
#include "tests/unit/support/fuzzing.hpp"

using namespace graft;
using namespace graft::registry;
using namespace std::literals;
using Catch::Matchers::ContainsSubstring;

namespace {

struct Avro {
  explicit Avro(const std::string& schema, bool flattens = false)
      : plan({"AVRO", schema}, {.flattens_unions = flattens, .null_takes_default = flattens}) {}
  Value read(std::string_view bytes, Arena arena) const { return avro::read(*plan.root, bytes, arena); }
  void write(const Value& value, std::string& out, Arena arena) const {
    avro::write(*plan.root, value, avro::Writing::evolved, out, arena);
  }
  avro::Plan plan;
};

struct Protobuf {
  explicit Protobuf(const std::string& schema, bool flattens = false)
      : plan({"PROTOBUF", schema}, {}, {.flattens_unions = flattens, .has_wrappers = flattens}) {}
  Value read(std::string_view bytes, Arena arena) const { return protobuf::read(plan.messages[0], bytes, arena); }
  void write(const Value& value, std::string& out, Arena arena) const {
    protobuf::write(plan.messages[0], value, out, arena);
  }
  protobuf::Plan plan;
};

struct JsonSchema {
  explicit JsonSchema(const std::string& schema, bool flattens = false)
      : mapping{.flattens_unions = flattens}, plan({"JSON", schema}, mapping) {}
  Value read(std::string_view bytes, Arena arena) const {
    const auto json = try_parse_json(bytes, arena, JsonNumbers::as_written);
    if (!json) throw bad_record(json.error().message());
    return json_schema::from_json(plan.root, *json, bytes.size(), mapping, arena);
  }
  void write(const Value& value, std::string& out, Arena arena) const {
    append_json(out, json_schema::to_json(*plan.root, value, arena));
  }
  json_schema::Mapping mapping;
  json_schema::Plan plan;
};

bool is_sound(const Value& value, int depth = 0) {
  const bool is_container = value.kind >= GRAFT_LIST && value.kind <= GRAFT_PAIRS;
  if (is_container && depth == GRAFT_MAX_DEPTH) return false;
  return (value.kind != GRAFT_STRING || is_utf8(view(value))) &&
         std::ranges::all_of(items(value), [&](const Value& item) { return is_sound(item, depth + 1); }) &&
         std::ranges::all_of(members(value), [&](const Member& each) {
           return is_utf8(view(each.name)) && is_sound(each.value, depth + 1);
         });
}

// The value as JSON, or the refusal, which must have taken little memory.
template <class Format>
std::string outcome(const std::string& schema, std::string_view bytes) {
  ArenaStorage storage;
  try {
    return to_json(Format(schema).read(bytes, storage.arena()));
  } catch (const Error& error) {
    CHECK(error.status() == GRAFT_BAD_RECORD);
    CHECK(storage.bytes() < 1'000'000 + 200 * bytes.size());
    return error.what();
  }
}

std::string repeated(std::string_view part, size_t times) {
  std::string all;
  while (times-- > 0) all += part;
  return all;
}

std::string avro_long(int64_t number) {
  std::string bytes;
  append_varint(bytes, zigzag(number));
  return bytes;
}

template <class Format>
void mutate(const std::string& schema, std::string_view sample) {
  const auto exercise = [](const Format& format, std::string_view bytes, Arena arena) {
    const Value value = format.read(bytes, arena);
    REQUIRE(is_sound(value));
    std::string fingerprint;
    append_fingerprint(fingerprint, value.schema);
    std::string again;
    format.write(value, again, arena);
    return true;
  };
  for (const bool flattens : {false, true}) {
    const Format format(schema, flattens);
    ArenaStorage storage;
    std::string bytes;
    format.write(parse_json(sample, storage.arena()), bytes, storage.arena());
    test::fuzz({bytes}, {4000, test::mutated},
               [&](std::string_view damaged, Arena arena) { return exercise(format, damaged, arena); });
    test::fuzz({schema}, {400}, [&](std::string_view damaged, Arena arena) {
      return exercise(Format(std::string(damaged), flattens), bytes, arena);
    });
  }
}

constexpr std::string_view tree = R"({"id": -7, "name": "Épine", "height": 1.5, "kind": "PLUM", "tags": ["a", "b"],
  "rows": [1, 300], "names": {"fr": "poire"}, "price": 12.5, "sold": 1, "bed": "north", "age": 3,
  "scion": {"id": 1, "name": "", "height": 0, "tags": [], "rows": [], "names": {}, "bed": "x"}})";

}  // namespace

TEST_CASE("Avro refuses what would cost more than its bytes") {
  const auto refuses = [](const std::string& schema, const std::string& bytes, const std::string& cause) {
    CHECK_THAT(outcome<Avro>(schema, bytes), ContainsSubstring(cause));
  };
  const std::string nulls = R"({"type": "array", "items": "null"})";
  CHECK(outcome<Avro>(nulls, avro_long(-1) + avro_long(0) + avro_long(2) + avro_long(0)) == "[null,null,null]");
  refuses(nulls, avro_long(INT64_MAX), "more values");
  refuses(nulls, avro_long(INT64_MIN) + avro_long(0), "more values");
  refuses(nulls, repeated(avro_long(5000), 100), "more values");
  refuses(R"({"type": "map", "values": "int"})", avro_long(1LL << 40), "more values");
  refuses(R"("string")", avro_long(INT64_MAX) + "pear", "end too early");
  refuses(R"("string")", avro_long(-4) + "pear", "negative");
  refuses(R"("string")", avro_long(2) + "\xC0\x80", "not UTF-8");
  refuses(R"("string")", avro_long(41) + repeated("a", 40) + "\xFF", "not UTF-8");
  refuses(R"({"type": "map", "values": "null"})", avro_long(1) + avro_long(1) + "\xFF" + avro_long(0), "not UTF-8");
  refuses(R"("long")", repeated("\xFF", 11), "more than 64 bits");
  refuses(R"("int")", avro_long(1LL << 31), "more than 32 bits");
  refuses(R"("int")", "\2\2", "left after");
  refuses(R"(["null", "int"])", avro_long(-1), "out of range");
  refuses(R"({"type": "bytes", "logicalType": "decimal"})", avro_long(9000) + repeated("\1", 9000), "digits");
  refuses(R"({"type": "bytes", "logicalType": "decimal", "scale": 2000000000})", "\2\1", "digits");

  const std::string list = R"({"type": "record", "name": "L", "fields": [{"name": "n", "type": ["null", "L"]}]})";
  CHECK(outcome<Avro>(list, repeated("\2", 127) + '\0').ends_with("null" + repeated("}", 128)));
  refuses(list, repeated("\2", 100'000) + '\0', "deeper than 128");
  refuses(R"({"type": "record", "name": "L", "fields": [{"name": "n", "type": "L"}]})", "", "deeper than 128");
  refuses(avro::describe(nullptr, {}), repeated("\0\0\0\0\0\0\0\2\2"sv, 100'000), "deeper than 128");
  refuses(repeated(R"({"type": "array", "items": )", 100'000), "", "deeper than 128");
}

TEST_CASE("An Avro schema cannot double its way past the limits") {
  const auto doubling = [](std::string_view leaf, std::string_view more) {
    std::string schema = fmt::format(R"([{{"type": "record", "name": "R0", "fields": [{}]}})", leaf);
    for (int level = 1; level < 60; ++level) {
      schema += fmt::format(R"(, {{"type": "record", "name": "R{0}", "fields": [{{"name": "a", "type": "R{1}"{2}}},
                            {{"name": "b", "type": "R{1}"{2}}}]}})",
                            level, level - 1, more);
    }
    return schema + "]";
  };
  CHECK_THAT(outcome<Avro>(doubling("", ""), avro_long(59)), ContainsSubstring("more values"));
  CHECK_THAT(outcome<Avro>(doubling(R"({"name": "n", "type": "int", "default": 1})", R"(, "default": {})"), ""),
             ContainsSubstring("defaults take more"));
  std::string fingerprint;
  append_fingerprint(fingerprint, Avro(doubling("", "")).plan.root->schema);
  CHECK(fingerprint.size() < 3'000'000);
}

TEST_CASE("Protobuf refuses what would cost more than its bytes") {
  const std::string schema = R"(syntax = "proto2"; message M { optional M m = 1; optional string s = 2;
    repeated fixed32 f = 3; optional group G = 4 { optional M m = 1; } })";
  const auto refuses = [&](const std::string& bytes, const std::string& cause) {
    CHECK_THAT(outcome<Protobuf>(schema, bytes), ContainsSubstring(cause));
  };
  CHECK(outcome<Protobuf>(schema, "\x23\x24\x2B\x08\x01\x2C") == R"({"m":null,"s":null,"f":[],"g":{"m":null}})");
  refuses("\x12" + repeated("\xFF", 9) + "\x01", "end too early");
  refuses("\x12\x01\xFF", "not UTF-8");
  refuses("\x10\x01", "another type");
  refuses("\x1A\x05zzzzz", "within an item");
  refuses("\0\0"s, "tag");
  refuses("\x23", "end too early");
  refuses("\x24", "another type");
  refuses(repeated("\x2B", 100'000), "deeper than 128");

  std::string backwards;
  for (int level = 0; level < 100'000; ++level) {
    std::string head = "\x0A";
    append_varint(head, backwards.size());
    backwards.append(head.rbegin(), head.rend());
  }
  refuses({backwards.rbegin(), backwards.rend()}, "deeper than 128");

  std::string wide = "message W { repeated W w = 1;";
  for (int number = 2; number < 1000; ++number) wide += fmt::format("optional int32 f{0} = {0};", number);
  CHECK_THAT(outcome<Protobuf>(wide + "}", repeated("\x0A\0"sv, 20) + repeated("\x0A\0"sv, 20)),
             ContainsSubstring("more values"));

  CHECK_THAT(outcome<Protobuf>(repeated("message M {", 100'000), ""), ContainsSubstring("line 1"));
  CHECK_THAT(outcome<Protobuf>("message M { optional Lost l = 1; }", ""), ContainsSubstring("Lost is not defined"));
  std::string chain;
  for (int level = 0; level < 1100; ++level)
    chain += fmt::format("message M{} {{ optional M{} m = 1; }}", level, level + 1);
  CHECK_THAT(outcome<Protobuf>(chain, ""), ContainsSubstring("1000 deep"));
}

TEST_CASE("A JSON Schema that goes in circles is refused") {
  CHECK_THAT(outcome<JsonSchema>(R"({"$ref": "#"})", "1"), ContainsSubstring("circle"));
  CHECK_THAT(outcome<JsonSchema>(R"({"allOf": [{"$ref": "#"}, {"$ref": "#"}]})", "1"), ContainsSubstring("circle"));
  CHECK_THAT(outcome<JsonSchema>(R"({"oneOf": [{"$ref": "#"}]})", "1"), ContainsSubstring("deeper"));
  CHECK_THAT(outcome<JsonSchema>(R"({"oneOf": [{"$ref": "#"}, {"$ref": "#"}]})", "1"), ContainsSubstring("deeper"));
  CHECK_THAT(outcome<JsonSchema>(R"({"$ref": "other.json"})", "1"),
             ContainsSubstring("not in it or in its references"));
  CHECK_THAT(outcome<JsonSchema>("{}", repeated("[", 100'000)), ContainsSubstring("deeper"));
}

TEST_CASE("A JSON Schema's union is written as it was read") {
  const JsonSchema format(R"({"oneOf": [{"type": "boolean"}, {"type": "string"}]})");
  ArenaStorage storage;
  std::string written;
  format.write(format.read(R"("pear")", storage.arena()), written, storage.arena());
  CHECK(written == R"("pear")");
}

TEST_CASE("Mutated Avro", "[fuzz]") {
  mutate<Avro>(R"({"type": "record", "name": "Tree", "namespace": "shop", "fields": [
    {"name": "id", "type": "long"}, {"name": "name", "type": "string", "aliases": ["title"]},
    {"name": "height", "type": "float"}, {"name": "hardy", "type": "boolean", "default": true},
    {"name": "kind", "type": {"type": "enum", "name": "Kind", "symbols": ["PEAR", "PLUM"]}, "default": "PEAR"},
    {"name": "tags", "type": {"type": "array", "items": "string"}},
    {"name": "rows", "type": {"type": "array", "items": "int"}},
    {"name": "names", "type": {"type": "array", "items": {"type": "record", "name": "io.confluent.connect.avro.MapEntry",
      "fields": [{"name": "key", "type": "string"}, {"name": "value", "type": "bytes"}]}}},
    {"name": "sizes", "type": {"type": "map", "values": "double"}, "default": {"a": 1}},
    {"name": "price", "type": ["null", {"type": "fixed", "name": "F", "size": 4, "logicalType": "decimal", "scale": 2}]},
    {"name": "sold", "type": [{"type": "long", "logicalType": "timestamp-millis"}, "null"], "default": 0},
    {"name": "at", "type": {"type": "int", "logicalType": "time-millis"}, "default": 5},
    {"name": "bed", "type": ["int", "null", "string", "Tree"]}, {"name": "scion", "type": ["null", "Tree"]},
    {"name": "age", "type": )" +
                   avro::describe(nullptr, {}) + "}]}",
               tree);
}

TEST_CASE("Mutated Protobuf", "[fuzz]") {
  mutate<Protobuf>(R"(syntax = "proto3"; package shop; import "confluent/type/decimal.proto";
    import "google/protobuf/timestamp.proto"; import "google/type/date.proto"; import "google/type/timeofday.proto";
    message Tree { sint64 id = 1; string name = 2; float height = 3; Kind kind = 4; repeated string tags = 5;
      repeated uint64 rows = 6; map<string, string> names = 7; confluent.type.Decimal price = 8;
      google.protobuf.Timestamp sold = 9; oneof place { string bed = 10; Tree host = 11; bytes raw = 12; }
      optional fixed32 age = 13; Tree scion = 14; google.type.Date sown = 15; google.type.TimeOfDay at = 16;
      repeated RowEntry more = 17; map<int32, Tree> years = 18; repeated double sizes = 19; }
    message RowEntry { string key = 1; repeated bool value = 2; }
    enum Kind { PEAR = 0; PLUM = 1; })",
                   tree);
}

TEST_CASE("Mutated JSON Schema", "[fuzz]") {
  mutate<JsonSchema>(R"({"type": "object", "required": ["id"], "$defs": {"text": {"type": "string"}}, "properties": {
    "id": {"type": "integer"}, "name": {"$ref": "#/$defs/text"}, "height": {"type": ["number", "null"]},
    "kind": {"enum": ["PLUM"], "default": "PLUM"}, "tags": {"type": "array", "items": {"$ref": "#/$defs/text"}},
    "names": {"type": "array", "connect.type": "map", "items": {"properties": {"key": {}, "value": {}}}},
    "price": {"type": "string", "connect.type": "bytes", "title": "org.apache.kafka.connect.data.Decimal",
              "connect.parameters": {"scale": "2"}},
    "sold": {"type": "integer", "title": "org.apache.kafka.connect.data.Timestamp"},
    "bed": {"oneOf": [{"type": "boolean"}, {"$ref": "#"}, {"type": "string"}]},
    "scion": {"allOf": [{"$ref": "#"}, {"additionalProperties": false}]}}})",
                     tree);
}
