#include <fmt/format.h>
#include <fmt/ranges.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "connectors/bolt/reader.hpp"
#include "connectors/templates/template_set.hpp"
#include "graft/plugin.hpp"
#include "plugins/support/json.hpp"
#include "tests/unit/support/harness.hpp"

using namespace graft;
using namespace graft::neo4j;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::EndsWith;
using Catch::Matchers::StartsWith;

namespace {

Template compile(std::string_view cypher) {
  return {cypher, std::array<Binding, 3>{{{"event", Part::value}, {"__value", Part::value}, {"__key", Part::key}}}};
}

std::string one_line(std::string_view cypher) {
  std::string statement = compile(cypher).statement();
  std::ranges::replace(statement, '\n', ' ');
  return statement;
}

// Encodes a batch of one topic, and keeps the rows as JSON.
struct Encoder {
  static constexpr const char* name = "encoder";
  static constexpr const char* doc = "Shows the rows of a template.";
  static Options options() { return TemplateSet::options(); }
  Encoder(const Settings& settings, Host host) : templates(settings, host) {}

  void write(Call call, const Batch& batch) {
    bolt::Writer out;
    templates.rows().write(call, templates.for_topic("plants").cypher, batch, 0, batch.item_count, out);
    rows = to_json(get(bolt::Reader(out.bytes(), call.arena()).value(), "rows"));
  }

  TemplateSet templates;
  std::string rows;
};

std::string rows_of(test::Harness& harness, std::span<const Value> values) {
  std::vector<Record> records;
  std::vector<Item> all;
  for (const Value& value : values) records.push_back(make_record("plants", make_string("k"), value));
  for (const Record& record : records) all.push_back({&record});
  const Batch batch{sizeof(Batch), 0, all.data(), all.size()};
  harness.call(&graft_sink::write, &batch);
  return static_cast<Encoder*>(harness.self())->rows;
}

std::string rows(const std::string& cypher, std::string_view values, core::Config config = {}) {
  config.emplace("template", cypher);
  test::Harness harness(sink<Encoder>(), config);
  return rows_of(harness, items(parse_json(values, harness.arena())));
}

const std::string users =
    "MERGE (u:User{id: event.id}) on create set u.name=event.name, u.source='x' "
    "MERGE (r:Region{id: event.region}) MERGE (u)-[:FROM]->(r)";

}  // namespace

TEST_CASE("a template runs in a subquery for each row") {
  CHECK(one_line("CREATE (:A {a: event.a, k: __key}); // done") ==
        "UNWIND $rows AS __row CALL { WITH __row WITH __row[0] AS `event`, __row[1] AS `__key` "
        "CREATE (:A {a: event.a, k: __key}) }");
  CHECK_THAT(one_line("CYPHER 25 runtime=slotted CREATE ()"), StartsWith("CYPHER 25 runtime=slotted UNWIND"));
}

TEST_CASE("an ending that a subquery cannot have is closed") {
  const std::string end = " RETURN count(*) AS __count } RETURN count(*)";
  CHECK_THAT(one_line("CREATE (n) return distinct n, n.a, n.limit AS b order by b"),
             EndsWith("CREATE (n) WITH DISTINCT n AS __returned0 , n.a AS __returned1 , n.limit AS b" + end));
  CHECK_THAT(one_line("CALL a.b(1) YIELD c"), EndsWith("YIELD c" + end));
  CHECK_THAT(one_line("CREATE () FINISH"), EndsWith("CREATE ()" + end));
  CHECK_THAT(one_line("CREATE (a) UNION ALL CREATE (b)"),
             EndsWith("CREATE (a) RETURN count(*) AS __count UNION ALL WITH __row WITH __row CREATE (b)" + end));
}

TEST_CASE("keywords count only where a clause can start") {
  for (const char* cypher :
       {"CREATE (call) SET call = event", "CREATE (n) SET n.a = event.return", "CREATE (n) SET n:Union",
        "CREATE (n) SET n.a = ' RETURN \\' x', n.`b`` RETURN` = 1", "CREATE (n /* RETURN n */)",
        "MATCH (finish) DETACH DELETE finish", "WITH 1 AS return CREATE (n) SET n.a = 1 + return"}) {
    CHECK_THAT(compile(cypher).statement(), EndsWith(cypher + std::string("\n}")));
  }
}

TEST_CASE("faults that need no server are named with their place") {
  CHECK_THROWS_WITH(compile("CREATE (:A)\n SET é = {a: 'b}"), StartsWith("line 2, column 14, at \"'b}\": a quote"));
  CHECK_THROWS_WITH(compile("CREATE (n {a: 1"), ContainsSubstring("column 11") && EndsWith("{ is not closed"));
  CHECK_THROWS_WITH(compile("CREATE () } CALL { CREATE ()"), ContainsSubstring("column 11"));
  CHECK_THROWS_WITH(compile("CREATE (); CREATE ()"), ContainsSubstring("one statement"));
  CHECK_THROWS_WITH(compile("UNWIND $events AS e CREATE ()"), ContainsSubstring("$events is missing"));
  CHECK_THROWS_WITH(compile("// nothing"), ContainsSubstring("no statement"));
  CHECK_THROWS_WITH(compile("CREATE () UNION"), ContainsSubstring("each side"));
  CHECK_NOTHROW(compile("CREATE (n:$(event.label)) SET n.price = '$5'"));
}

TEST_CASE("a server's complaint is placed in the user's text") {
  const Template cypher = compile("  CREATE ({a: '😀', b: no()})\n  MERG (n) RETURN n.a, m");
  const auto located = [&](int line, int column) {
    return cypher.locate(fmt::format("Wrong (line {}, column {} (offset: 9))\n\"quoted\"\n ^", line, column));
  };
  CHECK(located(3, 22) == "line 1, column 23, at \"no()})\": Wrong");
  CHECK_THAT(located(4, 3), StartsWith("line 2, column 3, at \"MERG"));
  CHECK(located(9, 1) == "line 2, column 24, at \"m\": Wrong");
  CHECK(located(11, 1) == "line 2, column 25: Wrong");
  CHECK(cypher.locate("No place") == "No place");
}

TEST_CASE("only what a template can read is sent") {
  const std::string value = R"([{"a":1,"b c":{"d":2},"e":3}])";
  CHECK(rows("CREATE ()", value) == "[[]]");
  CHECK(rows("CREATE ({k: __key, x: 'event'})", value) == R"([["k"]])");
  CHECK(rows("CREATE (n {a: event.a}) WITH n, event SET n.d = `__value` . `b c`.d, n.event = event.absent", value) ==
        R"([[{"a":1,"b c":{"d":2}}]])");
  CHECK(rows("CREATE ({a: event.a})", "[[1],2]") == "[[[1]],[2]]");
  for (const char* whole : {"CREATE (n) SET n = event", "WITH event AS e CREATE ({a: e.a})", "CREATE ({a: event['a']})",
                            "RETURN event {.*}", "UNWIND keys(event) AS k CREATE ()", "RETURN [1][0..event]",
                            "WITH 1 AS x, event IS NULL AS y CREATE ()"}) {
    CHECK(rows(whole, value) == "[" + value + "]");
  }
  CHECK_THAT(rows("CREATE ({a: \\u0065vent.a})", value), StartsWith(R"([[{"a":1,"b c":{"d":2},"e":3},"k")"));
}

TEST_CASE("a tombstone runs a template that reads the key") {
  CHECK(rows("CREATE ({a: event.a})", "[null]") == "[]");
  CHECK(rows("CREATE ({a: event.a})", "[null]", {{"tombstones", "run"}}) == "[[null]]");
  CHECK(rows("MATCH (n {k: __key}) DELETE n", "[null]") == R"([["k"]])");
  CHECK(rows("MATCH (n {k: __key}) DELETE n", "[null]", {{"tombstones", "skip"}}) == "[]");
}

TEST_CASE("variables can be renamed, and a topic without a template names the key to set") {
  CHECK(rows("RETURN k", "[1]", {{"bind.key", "k"}}) == R"([["k"]])");
  CHECK_THROWS_WITH(rows("", "[1]"), EndsWith("set topic.plants.sink.template"));
  CHECK_THROWS_AS(rows("CREATE ()", "[1]", {{"bind.key", "event"}}), core::Refusal);
}

TEST_CASE("templates that only merge have keys") {
  for (const std::string& cypher :
       {users, std::string("MERGE (:A)"), std::string("MERGE (a:A {id: toLower(event.a.b) + '/' + __key})"),
        std::string("MERGE (a:A {id: event.a}) MERGE (b:A {id: event.b}) MERGE (a)<-[r:R {n: event.n}]-(b) "
                    "ON CREATE SET r.at = timestamp();")}) {
    CAPTURE(cypher);
    CHECK(compile(cypher).merge_keys());
  }
}

TEST_CASE("a template whose second run might change something has none") {
  for (const char* cypher : {
           "MERGE (a:A {id: event.a}) SET a.n = event.n",
           "MERGE (a:A {id: event.a}) ON MATCH SET a.n = 1",
           "MERGE (a:A {id: event.a}) ON CREATE SET a.id = 0",
           "MERGE (a:A {id: event.a}) ON CREATE SET a.n = 1, a.`id` = 0",
           "MERGE (a:A {id: event.a}) ON CREATE SET a += event",
           "MERGE (a:A {id: event.a}) ON CREATE SET a:B",
           "MERGE (a:A {id: event.a}) ON CREATE SET a.n = COUNT { (b) }",
           "MERGE (a:A {id: event.a}) ON CREATE SET a.k = 1 MERGE (b:B {k: event.b})",
           "MERGE (a:A {id: event.a}) RETURN 1 / event.n",
           "MERGE (a:A {id: randomUUID()})",
           "MERGE (a:A {id: toFloat(event.a)})",
           "MERGE (a:A {id: event['a']})",
           "MERGE (a:$(event.label) {id: event.a})",
           "MERGE (a:A {id: event.a}) MERGE (b:B {id: a.n})",
           "MERGE (a:A {id: event.a}) MERGE (a)-[:R]->(:B {id: event.b})",
           "MERGE (a:A {id: event.a}) MERGE (b:A {id: event.b, k: 1}) MERGE (a)-[:R]->(b)",
           "MERGE (a:A {id: event.a}) MERGE (b:A:B {id: event.b}) MERGE (a)-[:R]->(b)",
           "MERGE (a {id: event.a}) MERGE (b:B {id: event.b}) MERGE (a)-[:R]->(b)",
           "MERGE (a:A) MERGE (b:B) MERGE (a)-[:R]->(b)-[:R]->(a)",
           "MATCH (a:A {id: event.a}) MERGE (b:A {id: event.b})",
           "MERGE (a:A {id: event.a}) UNION MERGE (a:A {id: event.b})",
           "MERGE (a:A {id: event.a}) CREATE ()",
           "MERGE (a:A {id: event.})",
       }) {
    CAPTURE(cypher);
    CHECK_FALSE(compile(cypher).merge_keys());
  }
}

TEST_CASE("only clauses that cannot see each other go without a subquery") {
  CHECK_FALSE(one_line(users).contains("CALL"));
  for (const char* cypher : {
           "MERGE (a:A {id: event.a}) ON CREATE SET a.n = 1 MERGE (b:A {id: event.b}) ON CREATE SET b.n = 2",
           "MERGE (a:A {id: event.a}) MERGE (b:B {id: event.b}) MERGE (a)-[:R]->(b) MERGE (b)-[:R]-(a)",
           "MERGE (a:A {id: event.a}) MERGE (b:B {id: event.b}) ON CREATE SET a.n = event.n",
           "MERGE (a:A {id: event.a}) MERGE (b:B {id: event.b}) ON CREATE SET b.n = a.n",
           "MERGE (a:A {id: event.a}) SET a.n = event.n",
       }) {
    CAPTURE(cypher);
    CHECK(one_line(cypher).contains("CALL {"));
  }
}

TEST_CASE("a row with an earlier row's keys is left out") {
  CHECK(rows(users, R"([{"id":1,"region":"a","name":"first"}, {"id":1,"region":"b"}, {"id":"1","region":"a"},
                        {"region":"a","name":"second","id":1}, {"id":1,"region":"b"}])") ==
        R"([[{"id":1,"name":"first","region":"a"}],[{"id":1,"region":"b"}],[{"id":"1","region":"a"}]])");
  CHECK(rows("MERGE (:A {id: event.a})", R"([{"a":1.5},{"a":1.5},{"a":[1]},{"a":[1]},7,7])") ==
        R"([[{"a":1.5}],[{"a":1.5}],[{"a":[1]}],[{"a":[1]}],[7],[7]])");
}

TEST_CASE("leaving a row out hides no refusal") {
  test::Harness harness(sink<Encoder>(), {{"template", users}});
  const graft_moment nowhere{0, 0, 0, text("No/Where")};
  const auto user = [&](const Value& name) {
    return make_map(
        harness.arena().array({member("id", make_int(1)), member("region", make_int(2)), member("name", name)}));
  };
  const std::array values{user(make_int(1)), user(make_decimal("1.0")), make_string("{broken")};
  rows_of(harness, values);
  REQUIRE(harness.rejections().size() == 2);
  CHECK(harness.rejections()[0].index == 1);

  const std::array zoned{values[0], user(make_moment(GRAFT_DATE_TIME, &nowhere))};
  CHECK_THROWS_WITH(rows_of(harness, zoned), ContainsSubstring("No/Where"));  // it was sent, so it is read back
}
