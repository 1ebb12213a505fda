#include <fmt/format.h>
#include <fmt/ranges.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "connectors/debezium/decoder.hpp"
#include "connectors/debezium/event.hpp"
#include "connectors/graph/values.hpp"
#include "plugins/converters/converters.hpp"
#include "plugins/support/temporal.hpp"
#include "tests/unit/decoders/copy.hpp"

using namespace graft;
using Catch::Matchers::ContainsSubstring;
using test::Lines;

namespace {

std::string event(char op, std::string_view before, std::string_view after, std::string_view table = "t",
                  std::string_view connector = "postgresql") {
  return fmt::format(
      R"({{"op":"{}","before":{},"after":{},"source":{{"connector":"{}","db":"shop","schema":"public","table":"{}"}}}})",
      op, before, after, connector, table);
}

struct Rows : test::Copy {
  explicit Rows(core::Config options = {})
      : Copy(debezium::row_decoder(), core::overlaid({{"node.t", "(:T{!id})"}}, std::move(options))) {}

  Rows& send(std::string_view value, std::string_view key, std::string_view headers = "{}",
             std::string_view topic = "t") {
    Record record = make_record(topic, json(key), json(value));
    record.headers = json(headers);
    record.offset = offset++;
    apply(record);
    return *this;
  }

  // The three records of a key that goes from 0 to 1.
  Rows& change_key(std::string_view before, std::string_view after, std::string_view connector = "postgresql") {
    send(event('d', before, "null", "t", connector), R"({"id":0})", new_key).send("null", R"({"id":0})", new_key);
    return send(event('c', "null", after, "t", connector), R"({"id":1})", old_key);
  }

  static constexpr std::string_view new_key = R"({"__debezium.newkey":"{\"id\":1}"})";
  static constexpr std::string_view old_key = R"({"__debezium.oldkey":"{\"id\":0}"})";
  int64_t offset = 0;
};

core::Config children(const std::string& on_delete) {
  core::Config options{{"node.c", "(:C{!id})-[:OF]->(:T{!id: t})"}};
  if (!on_delete.empty()) options["on.delete.c"] = on_delete;
  return options;
}

// The rows 0 and 2 of t, to which the rows 5 and 6 of c refer.
Rows& fill(Rows& rows, std::string_view connector) {
  for (const std::string_view row : {R"({"id":0})", R"({"id":2})"})
    rows.send(event('r', "null", row, "t", connector), row);
  for (const std::string_view row : {R"({"id":5,"t":0})", R"({"id":6,"t":2})"})
    rows.apply(event('r', "null", row, "c", connector));
  return rows;
}

std::string in_transaction(int number, std::string written) {
  return written.insert(written.size() - 2, fmt::format(R"(,"txId":{})", number));
}

constexpr std::string_view row_0 = R"({"id":0})";
constexpr std::string_view lacking_row = R"({"id":1,"v":"__debezium_unavailable_value"})";

// The property that a column of that schema gives, through the JSON converter.
std::string by_schema(std::string_view schema, std::string_view value) {
  test::Harness converter(converters::json_converter());
  const std::string bytes = fmt::format(
      R"({{"schema":{{"type":"struct","fields":[{{"field":"op","type":"string"}},
      {{"field":"source","type":"struct","fields":[{{"field":"table","type":"string"}}]}},
      {{"field":"after","type":"struct","fields":[{{"field":"id","type":"int32"}},{{"field":"v",{}}}]}}]}},
      "payload":{{"op":"c","source":{{"table":"t"}},"after":{{"id":1,"v":{}}}}}}})",
      schema, value);
  const graft_encoded input{text("t"), text(bytes)};
  Value read{};
  converter.call(&graft_converter::read, &input, size_t{1}, &read);
  REQUIRE(converter.rejections().empty());
  return Rows().apply(make_record("t", {}, read)).graph().at(0);
}

std::string without_schema(const std::string& type, std::string_view value) {
  Rows rows(type.empty() ? core::Config{} : core::Config{{"types.t", "v:" + type}});
  return rows.apply(event('c', "null", fmt::format(R"({{"id":1,"v":{}}})", value))).graph().at(0);
}

std::string node(std::string_view value) { return fmt::format("(:T {{id: 1, v: {}}})", value); }

std::string text_node(std::string_view content) { return node(graph::render(make_string(content))); }

std::string node(uint32_t kind, std::string_view iso) {
  ArenaStorage storage;
  return node(graph::render(parse_temporal(kind, iso, storage.arena()).value()));
}

}  // namespace

TEST_CASE("times are the same with a schema and with a declared type") {
  const std::vector<std::tuple<std::string, std::string, uint32_t, std::string>> cases{
      {"Date", "-1", GRAFT_DATE, "1969-12-31"},
      {"Time", "36930001", GRAFT_LOCAL_TIME, "10:15:30.001"},
      {"MicroTime", "36930000001", GRAFT_LOCAL_TIME, "10:15:30.000001"},
      {"MicroTime", "90000000000", GRAFT_DURATION, "PT25H"},
      {"NanoTime", "1", GRAFT_LOCAL_TIME, "00:00:00.000000001"},
      {"Timestamp", "1709288100250", GRAFT_LOCAL_DATE_TIME, "2024-03-01T10:15:00.25"},
      {"MicroTimestamp", "-1", GRAFT_LOCAL_DATE_TIME, "1969-12-31T23:59:59.999999"},
      {"NanoTimestamp", "1709288100000000007", GRAFT_LOCAL_DATE_TIME, "2024-03-01T10:15:00.000000007"},
      {"MicroDuration", "-1500000", GRAFT_DURATION, "PT-1.5S"},
      {"ZonedTimestamp", R"("2024-03-01T10:15:00.123456Z")", GRAFT_DATE_TIME, "2024-03-01T10:15:00.123456Z"},
      {"ZonedTime", R"("10:15:00Z")", GRAFT_TIME, "10:15Z"},
      {"Interval", R"("P1Y2M3DT4H5M6.78S")", GRAFT_DURATION, "P14M3DT14706.78S"},
      {"IsoDate", R"("2024-03-01Z")", GRAFT_DATE, "2024-03-01"},
      {"IsoTimestamp", R"("2024-03-01T10:15:00Z")", GRAFT_LOCAL_DATE_TIME, "2024-03-01T10:15"}};
  for (const auto& [type, value, kind, iso] : cases) {
    const auto schema =
        fmt::format(R"("type":"{}","name":"io.debezium.time.{}")", value[0] == '"' ? "string" : "int64", type);
    CHECK(by_schema(schema, value) == node(kind, iso));
    CHECK(without_schema(type, value) == node(kind, iso));
  }
  CHECK(without_schema("ZonedTimestamp", R"("-infinity")") == text_node("-infinity"));
  CHECK_THROWS_WITH(without_schema("Date", R"("x")"), "the column v of t: it holds a string that is no Date");
}

TEST_CASE("decimals lose no digit, and what no property can be is JSON") {
  constexpr auto decimal =
      R"("type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"})";
  CHECK(by_schema(decimal, R"("+x4=")") == node("-12.5"));
  CHECK(without_schema("Decimal(2)", R"("+x4=")") == node("-12.5"));
  CHECK(without_schema("", R"({"scale":2,"value":"f/////////8="})") == text_node("92233720368547758.07"));
  CHECK(without_schema("", R"("{\"a\": 1}")") == text_node(R"({"a": 1})"));
  CHECK(without_schema("", "[1,null]") == text_node("[1,null]"));
  CHECK(without_schema("", "[1,2]") == node("[1, 2]"));
  CHECK(without_schema("", R"({"a":"b"})") == text_node(R"({"a":"b"})"));
  CHECK_THAT(without_schema("", R"({"x":1.5,"y":2.5,"wkb":"AA==","srid":4326})"), ContainsSubstring("4326"));
}

TEST_CASE("an unchanged TOAST value is kept, in each of its forms") {
  const std::string_view word = "__debezium_unavailable_value";
  for (const std::string& placeholder :
       Lines{fmt::format(R"("{}")", word), fmt::format(R"(["{}"])", word), fmt::format(R"({{"{0}":"{0}"}})", word),
             R"("X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==")", R"(["b68a35a7-17ad-35b3-af2a-ae46edb4545a"])",
             fmt::format("[{:d}]", fmt::join(word, ","))}) {
    Rows rows;
    rows.apply(event('c', "null", R"({"id":1,"v":"long"})"));
    rows.apply(event('u', "null", fmt::format(R"({{"id":1,"v":{}}})", placeholder)), R"({"id":1})");
    CHECK(rows.graph() == Lines{text_node("long")});
  }
}

TEST_CASE("a changed primary key loses no large value") {
  const std::string first = event('r', "null", R"({"id":0,"v":"long"})");
  for (const core::Config& options : {core::Config{}, core::Config{{"key.changes", "rename"}}}) {
    CHECK(Rows(options).send(first, R"({"id":0})").change_key(R"({"id":0})", lacking_row).graph() ==
          Lines{text_node("long")});
  }
  CHECK_THROWS_WITH(Rows(core::Config{{"key.changes", "recreate"}}).change_key(R"({"id":0})", lacking_row),
                    ContainsSubstring("REPLICA IDENTITY FULL"));
  CHECK_THROWS_WITH(Rows().apply(event('c', "null", lacking_row)), ContainsSubstring("large value of v"));

  // The task has restarted between the delete and its tombstone.
  Rows restarted;
  restarted.given(R"({"op":"create","type":"node","labels":["T"],"properties":{"id":0,"v":"long"}})");
  restarted.send("null", R"({"id":0})", Rows::new_key)
      .send(event('c', "null", lacking_row), R"({"id":1})", Rows::old_key);
  CHECK(restarted.graph() == Lines{text_node("long")});
}

TEST_CASE("a changed primary key that needs no rename can be sent twice") {
  Rows rows;
  for (int round = 0; round < 2; ++round) {
    rows.send(event('c', "null", R"({"id":0,"v":1})"), R"({"id":0})").change_key(R"({"id":0})", R"({"id":1,"v":2})");
    CHECK(rows.graph() == Lines{node("2")});
  }
}

TEST_CASE("a changed key keeps the relationships whose cascade is not logged") {
  Rows rows(children("restrict"));
  rows.apply(event('r', "null", R"({"id":0,"v":1})")).apply(event('r', "null", R"({"id":5,"t":0})", "c"));
  const std::string linked = "(:C {id: 5})-[:OF]->";
  CHECK(rows.change_key(R"({"id":0,"v":1})", R"({"id":1,"v":1})", "mysql").graph() ==
        Lines{"(:C {id: 5})", node("1"), linked + node("1")});

  // The node's key is not the primary one.
  const std::string update = event('u', R"({"no":7,"id":1,"v":1})", R"({"no":7,"id":2,"v":1})", "t", "mysql");
  CHECK(rows.send(update, R"({"no":7})").graph().back() == linked + "(:T {id: 2, no: 7, v: 1})");
  CHECK_THROWS_WITH(
      rows.send(event('d', R"({"no":7,"id":2})", "null"), R"({"no":7})", R"({"__debezium.newkey":{"no":8}})"),
      ContainsSubstring("key.changes=rename"));
}

TEST_CASE("a MySQL delete does to the referring rows what the mapping says") {
  const std::string deletion = event('d', row_0, "null", "t", "mysql");
  const auto after_delete = [&](const core::Config& options) {
    Rows rows(options);
    return fill(rows, "mysql").send(deletion, row_0).graph();
  };
  CHECK(after_delete(children("cascade")) ==
        Lines{"(:C {id: 6, t: 2})", "(:T {id: 2})", "(:C {id: 6, t: 2})-[:OF]->(:T {id: 2})"});
  CHECK(after_delete(children("set-null")) ==
        Lines{"(:C {id: 5})", "(:C {id: 6})", "(:T {id: 2})", "(:C {id: 6})-[:OF]->(:T {id: 2})"});
  CHECK(after_delete(core::overlaid(children("set-null"), {{"node.c", "(:C{!id, of: t})-[:OF]->(:T{!id: t})"}}))[0] ==
        "(:C {id: 5})");

  for (const std::string& unsaid : {deletion, event('r', "null", R"({"id":5,"t":0})", "c", "mariadb")}) {
    CHECK_THROWS_WITH(Rows(children("")).send(unsaid, row_0), ContainsSubstring("decoder.on.delete.c"));
  }
  CHECK_THROWS_WITH(after_delete(core::overlaid(children("cascade"), {{"node.g", "(:G{!id})-[:OF]->(:C{!id: c})"},
                                                                      {"on.delete.g", "cascade"}})),
                    ContainsSubstring("cascades to c and on to g"));
}

TEST_CASE("a MySQL cascade follows a changed key, and a tombstone that has lost its delete") {
  Rows rows(children("cascade"));
  CHECK(fill(rows, "mysql").change_key(row_0, R"({"id":1})", "mysql").graph().at(4) ==
        "(:C {id: 5, t: 1})-[:OF]->(:T {id: 1})");
  CHECK(rows.send("null", R"({"id":1})").graph().at(0) == "(:C {id: 6, t: 2})");
}

TEST_CASE("a row that is deleted and inserted again keeps its referrers, or is refused") {
  const auto come_back = [](const std::string& on_delete, int transaction) {
    Rows rows(children(on_delete));
    fill(rows, "postgresql").send(in_transaction(7, event('d', row_0, "null")), row_0).send("null", row_0);
    return rows.send(in_transaction(transaction, event('c', "null", row_0)), row_0).graph();
  };
  CHECK(come_back("deferred", 7).at(4) == "(:C {id: 5, t: 0})-[:OF]->(:T {id: 0})");
  CHECK_THROWS_WITH(come_back("", 7), ContainsSubstring("decoder.on.delete.c"));
  CHECK(come_back("restrict", 7).size() == 5);
  CHECK(come_back("", 8).size() == 5);
}

TEST_CASE("a row between two cascades brings no deleted node back") {
  Rows rows(core::Config{{"node.c", "(:C{!id})-[:BY]->(:T{!id: a}), -[:FOR]->(:T{!id: b})"}});
  const Lines states{R"({"id":5,"a":1,"b":1})", R"({"id":5,"a":null,"b":1})", R"({"id":5,"a":null,"b":null})"};
  rows.apply(event('c', "null", states[0], "c")).apply(event('d', R"({"id":1})", "null"), R"({"id":1})");
  for (size_t step = 1; step < states.size(); ++step)
    rows.apply(event('u', states[step - 1], states[step], "c"), R"({"id":5})");
  CHECK(rows.graph() == Lines{"(:C {id: 5})"});
}

TEST_CASE("a join table's row that may have moved needs its large values") {
  Rows rows(core::Config{{"relationship.j", "(:T{!id: a})-[:R]->(:T{!id: b})"}});
  const std::string update = event('u', "null", R"({"no":1,"a":1,"b":2,"v":"__debezium_unavailable_value"})", "j");
  CHECK_THROWS_WITH(rows.apply(update, R"({"no":1})"), ContainsSubstring("REPLICA IDENTITY FULL"));
  constexpr std::string_view key_with_ends = R"({"no":1,"a":1,"b":2})";
  rows.apply(event('c', "null", R"({"no":1,"a":1,"b":2,"v":"long"})", "j"), key_with_ends);
  CHECK_THAT(rows.apply(update, key_with_ends).graph().back(), ContainsSubstring(R"(v: "long")"));
}

TEST_CASE("a tombstone that has lost its delete deletes, or is refused") {
  const std::string insert = event('c', "null", R"({"id":0,"mail":"a"})");
  CHECK(Rows().send(insert, R"({"id":0})").send("null", R"({"id":0})", Rows::new_key).graph().empty());
  CHECK_THROWS_WITH(
      Rows(core::Config{{"node.t", "(:T{!mail})"}}).send(insert, R"({"id":0})").send("null", R"({"id":0})"),
      ContainsSubstring("map the primary key"));
}

TEST_CASE("a key that is not the primary one needs the old row") {
  Rows rows({{"node.t", "(:T{!mail, name: n})"}});
  rows.apply(event('c', "null", R"({"id":1,"mail":"a","n":"x"})"), R"({"id":1})");
  rows.apply(event('u', R"({"id":1,"mail":"a"})", R"({"id":1,"mail":"b","n":"x"})"), R"({"id":1})");
  CHECK(rows.graph() == Lines{R"((:T {mail: "b", name: "x"}))"});
  for (const std::string& each :
       {event('u', "null", R"({"id":1,"mail":"c"})"), event('d', R"({"id":1,"mail":""})", "null")}) {
    CHECK_THROWS_WITH(rows.apply(each, R"({"id":1})"), ContainsSubstring("REPLICA IDENTITY FULL"));
  }
}

TEST_CASE("tables are found by any ending of their full name") {
  Rows rows({{"node.public.t", "(:P{!id})"}, {"node.other.t", "(:O{!id})"}, {"skip.tables", "log"}});
  rows.apply(event('c', "null", R"({"id":1})")).apply(event('c', "null", "{}", "log"));
  CHECK(rows.graph() == Lines{"(:P {id: 1})"});
  CHECK_THROWS_WITH(rows.apply(event('c', "null", "{}", "u")), ContainsSubstring("shop.public.u is not mapped"));
  CHECK(rows.apply(event('t', "null", "null")).graph().empty());
}

TEST_CASE("what is no event of a row is refused with advice") {
  CHECK_THROWS_WITH(Rows().apply(R"({"id":1})"), ContainsSubstring("must not be flattened"));
  CHECK_THROWS_WITH(Rows().apply(R"({"schema":{"type":"struct"},"payload":{}})"), ContainsSubstring("schemas.enable"));
  CHECK_THROWS_WITH(Rows().apply(event('c', "null", R"({"no":1})")), "the row of t has no column id");
  CHECK_THROWS_WITH(Rows().apply(event('u', "null", R"("{}")")), ContainsSubstring("must be a row"));
}

TEST_CASE("a mapping that cannot work is refused") {
  const auto refuses = [](core::Config options, const std::string& cause) {
    CHECK_THROWS_WITH(Rows(std::move(options)), ContainsSubstring(cause));
  };
  refuses({{"node.t", "(:T{!id})-[:R]->(:B{!id: b}) x"}}, "column 30");
  refuses({{"relationship.j", "(:T{!id})"}}, "must be one relationship");
  refuses({{"node.c", "(:C{!id})-[:OF]->(:T{!code: t})"}}, "other labels or keys");
  refuses({{"relationship.j", "(:T:U{!id: a})-[:R]->(:T{!id: b})"}}, "other labels or keys");
  refuses(children("drop"), "must be restrict");
  refuses(children("cascade,cascade"), "must have one value");
  refuses({{"relationship.j", "(:T{!id: a})-[:R]->(:T{!id: b})"}, {"on.delete.j", "deferred"}}, "cannot outlast");
  refuses({{"types.t", "v:Decimal"}}, "is not a column and its type");
  refuses({{"node.t", "(:T{!id})-[:HAS]->(:B{!id: b})"}, {"node.c", "(:C{!id})<-[:HAS]-(:T{!id: t})"}}, "another type");
  CHECK_NOTHROW(Rows({{"node.t", "(:T{!id})-[:IN]->(:B{!id: b})"}, {"node.b", "(:B{!id})-[:IN]->(:B{!id: up})"}}));
}

TEST_CASE("events are ordered by each database's log") {
  const std::vector<Lines> ascending{
      {R"("connector":"postgresql","sequence":"[null,\"90\"]","lsn":90)",
       R"("connector":"postgresql","sequence":"[\"95\",\"80\"]","lsn":80)",
       R"("connector":"postgresql","sequence":"[\"95\",\"99\"]","lsn":99)"},
      {R"("connector":"mysql","file":"db2-bin.000009","pos":900,"row":0)",
       R"("connector":"mysql","file":"db2-bin.000009","pos":900,"row":1)",
       R"("connector":"mysql","file":"db2-bin.000010","pos":4,"row":0)"},
      {R"("connector":"sqlserver","commit_lsn":"0000002a:00000f58:0005","change_lsn":"0000002a:00000f58:0002")",
       R"("connector":"sqlserver","commit_lsn":"0000002a:00000f58:0005","change_lsn":"0000002a:00000f58:0003")",
       R"("connector":"sqlserver","commit_lsn":"0000002b:00000010:0001","change_lsn":"0000002a:00000010:0001")"}};
  ArenaStorage storage;
  for (const Lines& sources : ascending) {
    std::pair<int64_t, int64_t> last;
    for (const std::string& source : sources) {
      for (const char op : {'d', 'c'}) {
        const auto json = fmt::format(R"({{"op":"{}","after":{{}},"source":{{{}}}}})", op, source);
        const graft_order order = debezium::Event(parse_json(json, storage.arena())).order();
        CHECK(std::exchange(last, {order.transaction, order.position}) < std::pair(order.transaction, order.position));
      }
    }
  }
}
