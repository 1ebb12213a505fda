#include <fmt/format.h>
#include <fmt/ranges.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "connectors/neo4j/presets/source_presets.hpp"
#include "connectors/neo4j/query/query_source.hpp"
#include "connectors/neo4j/query/row_forms.hpp"
#include "graft/plugin.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/schemas.hpp"
#include "tests/unit/support/harness.hpp"

using namespace graft;
using namespace graft::neo4j;
using Catch::Matchers::ContainsSubstring;

namespace {

std::string type_of(const Schema& schema) {
  if (!is_absent(schema.name)) return std::string(view(schema.name).substr(view(schema.name).rfind('.') + 1));
  if (schema.type == GRAFT_SCHEMA_ARRAY) return "[" + type_of(*schema.items) + "]";
  if (schema.type == GRAFT_SCHEMA_MAP) return "map of " + type_of(*schema.items);
  if (schema.type != GRAFT_SCHEMA_STRUCT) return schema.type == GRAFT_SCHEMA_STRING ? "text" : "number";
  std::vector<std::string> parts;
  for (const auto& [name, type] : fields(schema)) parts.push_back(fmt::format("{}: {}", view(name), type_of(*type)));
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

struct Rows {
  explicit Rows(RowForm form, bool keeps_maps = false) : writer(form, keeps_maps) {}

  // Gives the type of the last row.
  std::string write(std::string_view json) {
    last = storage.arena().copy(items(parse_json(json, storage.arena())));
    writer.write(last, storage.arena());
    return type_of(*last.back().schema);
  }

  RowWriter writer;
  ArenaStorage storage;
  std::span<Value> last;
};

}  // namespace

TEST_CASE("a null takes the type that its column has in other rows, or none") {
  Rows rows(RowForm::compact);
  CHECK(rows.write(R"([{"a": null, "b": "x"}])") == "{b: text}");
  CHECK(to_json(rows.last[0]) == R"({"b":"x","a":null})");
  CHECK(rows.write(R"([{"a": null, "b": null}, {"a": {"c": 1}, "b": null}])") == "{a: {c: number}, b: text}");
  CHECK(rows.last[0].schema == rows.last[1].schema);
  CHECK(rows.write(R"([{"a": null, "b": null}])") == "{a: {c: number}, b: text}");
  CHECK(rows.write(R"([{"a": {}, "b": "x"}, {"a": null, "b": 2}])") == "{a: {c: number}, b: number}");
  CHECK(type_of(*rows.last[0].schema) == "{a: {c: number}, b: text}");
}

TEST_CASE("unlike maps in a list share a struct, unless their types clash") {
  for (const RowForm form : {RowForm::compact, RowForm::legacy}) {
    Rows rows(form, true);
    CHECK(rows.write(R"([{"l": [{"a": 1}]}])") == "{l: [{a: number}]}");
    CHECK(rows.write(R"([{"l": [{"a": 1}, null, {"b": ["x"]}]}])") == "{l: [{a: number, b: [text]}]}");
    CHECK(to_json(rows.last[0]) == R"({"l":[{"a":1,"b":null},null,{"a":null,"b":["x"]}]})");
    CHECK(rows.write(R"([{"l": []}])") == "{l: [{a: number, b: [text]}]}");
    CHECK(rows.write(R"([{"l": [{"a": 1}, {"a": "x"}]}])") == "{l: {e0: map of number, e1: map of text}}");
  }
}

TEST_CASE("wrapped values keep one schema whatever their type") {
  Rows rows(RowForm::extended);
  CHECK(rows.write(R"([{"a": []}, {"a": 1}, {"a": ["x"]}, {"a": null}, {"a": []}])") == "{a: Neo4jPropertyType}");
  CHECK(rows.last[0].schema == rows.last[4].schema);
  CHECK(view(get(get(rows.last[0], "a"), "type")) == "LI64");
  CHECK(to_json(get(get(rows.last[2], "a"), "LS")) == R"(["x"])");
  CHECK(Rows(RowForm::extended).write(R"([{"a": []}, {"a": [{"b": 1}]}])") == "{a: [{b: Neo4jPropertyType}]}");
}

TEST_CASE("maps whose keys are data do not make a struct grow for ever") {
  Rows rows(RowForm::compact);
  std::vector<std::string> all;
  for (int key = 0; key < 600; ++key) all.push_back(fmt::format(R"({{"m": {{"k{}": 1}}}})", key));
  rows.write(fmt::format("[{}]", fmt::join(all, ",")));
  for (size_t key = 0; key < all.size(); ++key) {
    const Value& map = get(rows.last[key], "m");
    REQUIRE(map.size < 300);
    REQUIRE(get(map, fmt::format("k{}", key)).as.integer == 1);
  }
}

TEST_CASE("both class names stand for the query source") {
  const auto legacy = [](core::Config own) {
    own.insert({{"topic", "t"}, {"neo4j.source.query", "RETURN 1"}});
    return test::translate(preset<LegacySource>(), own);
  };
  CHECK(legacy({}).at("source.payload.mode") == "RAW_JSON_STRING");
  CHECK(legacy({}).at("source.streaming.property").empty());
  CHECK(legacy({}).at("source.poll.interval") == "10000");
  CHECK_FALSE(legacy({}).contains("source.ignore.stored.offset"));
  CHECK(legacy({{"neo4j.streaming.from", "NOW"}}).at("source.ignore.stored.offset") == "true");
  CHECK(legacy({{"neo4j.streaming.from", "ALL"}}).at("source.start.from") == "EARLIEST");

  core::Config own{{"neo4j.uri", "bolt://a"}, {"neo4j.query", "RETURN 1"}, {"neo4j.query.timeout", "1m"}};
  CHECK_THROWS_WITH(test::translate(preset<CurrentSource>(), own), ContainsSubstring("neo4j.query.topic"));
  own["neo4j.query.topic"] = "t";
  const core::Config native = test::translate(preset<CurrentSource>(), own);
  CHECK(native.at("source") == "neo4j-query");
  CHECK(native.at("source.transaction.timeout") == "60000");
  CHECK_FALSE(native.contains("source.payload.mode"));

  CHECK_THROWS_WITH(
      test::Harness(query_source(),
                    {{"endpoint", "bolt://a"}, {"topic", "t"}, {"query", "RETURN ("}, {"start.from", "USER_PROVIDED"}}),
      ContainsSubstring("( is not closed") && ContainsSubstring("must be a whole number"));
}
