// What the cases leave out: native defaults, options, errors, and the other forms of change events.
#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "copy.hpp"

using namespace graft;
using namespace graft::test;
using Catch::Matchers::ContainsSubstring;

namespace {

Copy pattern(const char* text, core::Config options = {}) {
  options.emplace("pattern", text);
  return Copy(neo4j::pattern_decoder(), options);
}

Copy events(const core::Config& options = {}) { return Copy(neo4j::change_event_decoder(), options); }

const core::Config by_schema{{"strategy", "schema"}};

std::string state(std::string_view labels, std::string_view properties) {
  return fmt::format(R"({{"labels":[{}],"properties":{{{}}}}})", labels, properties);
}

std::string streams(std::string_view operation, std::string_view entity, std::string_view before,
                    std::string_view after, std::string_view types = "") {
  return fmt::format(
      R"({{"meta":{{"operation":"{}"}},"payload":{{{},"before":{},"after":{}}},"schema":{{"properties":{{{}}},
      "constraints":[{{"label":"A","properties":["x","y"],"type":"UNIQUE"}},{{"label":"A","properties":["k"],"type":"UNIQUE"}}]}}}})",
      operation, entity, before, after, types);
}

std::string capture(std::string_view mode, std::string_view operation, std::string_view entity, std::string_view before,
                    std::string_view after) {
  return fmt::format(
      R"({{"metadata":{{"captureMode":"{}"}},"event":{{"operation":"{}",{},"state":{{"before":{},"after":{}}}}}}})",
      mode, operation, entity, before, after);
}

constexpr std::string_view a = R"("A")";
constexpr std::string_view node = R"("id":"1","type":"node")";
constexpr std::string_view edge =
    R"("id":"9","type":"relationship","label":"R","start":{"id":"1","labels":["A"],"ids":{"k":1}},
                                     "end":{"id":"2","labels":["A"],"ids":{"k":2}})";

std::string created(std::string_view properties, std::string_view types = "") {
  return streams("created", node, "null", state(a, properties), types);
}

std::string stored(std::string_view property) {
  return fmt::format(R"((:A:SourceEvent {{{}, sourceId: "1"}}))", property);
}

}  // namespace

TEST_CASE("a CUD error names the member and what was expected") {
  Copy copy(neo4j::cud_decoder());
  const auto refuses = [&](std::string_view value, const char* message) {
    CHECK_THROWS_WITH(copy.apply(value), message);
  };
  refuses("null", "the record's value is null: expected a CUD operation or a list of them");
  refuses(R"({"op":"merge"})", "value.type is missing: expected one of node, relationship");
  refuses(R"({"type":"node","op":"marge"})", "value.op must be one of create, merge, update, delete");
  refuses(R"([{"type":"node","op":"create"},{"type":"node","op":"create","labels":["A",1]}])",
          "value[1].labels[1] is an integer: expected a string that is not empty");
  refuses(R"({"type":"node","op":"create","props":{}})",
          "value.props is not one of type, op, labels, ids, properties, detach");
  refuses(R"({"type":"node","op":"update","labels":["A"],"ids":{}})", "value.ids must hold at least one key");
  refuses(R"({"type":"relationship","op":"merge","rel_type":"R","from":{"ids":{"k":null}}})",
          "value.from.ids.k is null, which a key cannot be");
  CHECK(copy.graph().empty());
}

TEST_CASE("CUD finds elements by the target's own ids") {
  constexpr std::string_view first = R"({"type":"node","op":"create","labels":["A"]})";
  constexpr std::string_view merge = R"({"type":"node","op":"merge","ids":{"_id":0},"properties":{"v":1},"note":"x"})";
  constexpr std::string_view update = R"({"type":"node","op":"update","ids":{"_elementId":"0"},"properties":{"v":2}})";
  CHECK(Copy(neo4j::cud_decoder()).apply(first).apply(update).graph() == Lines{"(:A {v: 2})"});
  CHECK(Copy(neo4j::cud_decoder(), {{"element.ids", "false"}}).apply(first).apply(update).graph() == Lines{"(:A)"});
  CHECK(Copy(neo4j::cud_decoder(), {{"strict", "false"}}).apply(first).apply(merge).graph() == Lines{"(:A {v: 1})"});
}

TEST_CASE("CUD changes all parallel relationships, or one") {
  const auto left = [](const char* matches) {
    const auto message = [](std::string_view op) {
      return fmt::format(
          R"({{"type":"relationship","op":"{}","rel_type":"R","from":{{"ids":{{"k":1}}}},"to":{{"ids":{{"k":1}}}}}})",
          op);
    };
    Copy copy(neo4j::cud_decoder(), {{"relationship.matches", matches}});
    copy.apply(R"({"type":"node","op":"merge","ids":{"k":1}})");
    return copy.apply(message("create")).apply(message("create")).apply(message("delete")).graph().size() - 1;
  };
  CHECK(left("all") == 0);
  CHECK(left("one") == 1);
}

TEST_CASE("a pattern that does not parse is refused with the column") {
  for (const auto& [text, problem] : {std::pair{"(:A{!k}", "column 8: expected ')'"},
                                      {"(:Größe{k})", "column 8: a node needs a key"},
                                      {"(:A)", "column 4: expected ':' and a label, or '{' and a key"},
                                      {"A{!k,}", "column 6: expected a field"},
                                      {"A{!k v}", "column 6: expected ',' or '}'"},
                                      {"A{!k, a, -b}", "column 2: fields can be both included and excluded only"},
                                      {"A{!k, !k: b}", "column 8: this property is a key already"},
                                      {"A{!`k}", "column 4: this back quote is not closed"},
                                      {"(:A{!k})<-[:R]->(:B{!j})", "column 16: a relationship points one way only"},
                                      {"A{!k} R B{!j} S", "column 15: expected the end"}}) {
    CHECK_THROWS_WITH(pattern(text), ContainsSubstring(problem));
  }
}

TEST_CASE("a pattern selects fields") {
  constexpr std::string_view value = R"({"k":1,"j":2,"s":{"a":3,"b":4,"none":{}},"my `f`":5})";
  CHECK(pattern("A{!id: s.a, `my ``f```}").apply(value).graph() == Lines{"(:A {id: 3, my `f`: 5})"});
  CHECK(pattern("A{!j: k, *, t: s, -s, -t.a}").apply(value).graph() == Lines{"(:A {j: 1, my `f`: 5, t.b: 4})"});
  CHECK(pattern("A{!id, +k}").apply(value, R"({"id":7})").graph() == Lines{"(:A {id: 7, k: 1})"});
  CHECK(pattern("A{!id: key, k}", {{"bind.key", "key"}}).apply(value, R"("north")").graph() ==
        Lines{R"((:A {id: "north", k: 1}))"});
  CHECK(pattern("(:A{!k, s})-[:R]-(:B{!j, *})").apply(value).graph().back() ==
        "(:A {k: 1, s.a: 3, s.b: 4})-[:R {my `f`: 5}]->(:B {j: 2})");
  CHECK(pattern("A{!k}").apply(R"({"k":1,"a":1,"b":1})").apply(R"({"k":1,"b":null,"c":1})").graph() ==
        Lines{"(:A {a: 1, c: 1, k: 1})"});
  CHECK(pattern("A{!k: __value.k}").apply(value).apply("null", R"({"k":1})").graph().empty());

  Copy stamped = pattern("A{!k, at: __timestamp}");
  stamped.apply(Record{.timestamp = 1000, .value = stamped.json(value)});
  CHECK(stamped.graph() == Lines{"(:A {at: datetime(1970-01-01T00:00:01.000000000+00:00), k: 1})"});

  CHECK_THROWS_WITH(pattern("A{!id}").apply(value),
                    ContainsSubstring("needs a field 'id' in the record's value or key"));
  CHECK_THROWS_WITH(pattern("A{!k}").apply("null"), ContainsSubstring("in the tombstone's key"));
  CHECK_THROWS_WITH(pattern("A{!k}").apply("[1]"), "the record's value is a list: expected a map");
  CHECK_THROWS_WITH(pattern("A{!k}").apply(
                        fmt::format(R"({{"k":1,"{}":{{"a":1,"b":1,"c":1,"d":1,"e":1}}}})", std::string(1 << 20, 'x'))),
                    ContainsSubstring("4 MiB"));
}

TEST_CASE("a create leaves nothing of an earlier owner of its source id") {
  const std::string earlier = streams("created", node, "null", state(R"("Old")", R"("old":1)"));
  CHECK(events().apply(earlier).apply(created(R"("k":1)")).graph() == Lines{stored("k: 1")});
  CHECK(events().apply(created(R"("k":1)")).apply("null", R"("\"1\"")").graph().empty());
  CHECK_THROWS_WITH(events().apply("null", R"("42-1")"), ContainsSubstring("the record's key does not name a node"));
  CHECK_THROWS_WITH(events().apply(R"({"schema":{},"payload":{}})"), ContainsSubstring("schemas.enable=true"));
}

TEST_CASE("Streams values get the types that the event names") {
  const auto property = [](std::string_view json, std::string_view type, const core::Config& options = {}) {
    return events(options)
        .apply(created(fmt::format(R"("p":{})", json), fmt::format(R"("p":"{}")", type)))
        .graph()
        .at(0);
  };
  CHECK(property(R"(["2024-03-01"])", "LocalDate[]") == stored("p: [date(2024-03-01)]"));
  CHECK(property(R"("2024-03-01")", "LocalDate", {{"streams.temporals", "text"}}) == stored(R"(p: "2024-03-01")"));
  CHECK(property(R"("2024-03-01")", "String") == stored(R"(p: "2024-03-01")"));
  CHECK(property(R"("AP8=")", "byte[]") == stored("p: bytes(00ff)"));
  CHECK(property(R"([1.5,"NaN"])", "double[]") == stored("p: [1.5, NaN]"));
  CHECK_THROWS_WITH(property(R"("soon")", "LocalDate"),
                    "value.payload.after.properties.p is a string: expected a date");

  constexpr std::string_view point = R"({"crs":"wgs-84","latitude":12.0,"longitude":55.0})";
  constexpr std::string_view old_point = R"({"crs":"wgs-84","latitude":12.0,"longitude":55.0,"height":null})";
  CHECK(property(point, "PointValue") == stored("p: point(4326, 55.0, 12.0)"));
  CHECK(property(point, "PointValue", {{"streams.swapped.coordinates", "always"}}) ==
        stored("p: point(4326, 12.0, 55.0)"));
  CHECK(property(fmt::format("[{}]", old_point), "PointValue[]") == stored("p: [point(4326, 12.0, 55.0)]"));
  CHECK(property(old_point, "PointValue", {{"streams.swapped.coordinates", "never"}}) ==
        stored("p: point(4326, 55.0, 12.0)"));
  CHECK(property(R"({"crs":"cartesian","x":1,"y":2,"z":null})", "PointValue") == stored("p: point(7203, 1.0, 2.0)"));
}

TEST_CASE("the schema strategy finds a node by a key that both its events and its relationships' have") {
  Copy copy = events(by_schema);
  copy.apply(streams("created", edge, "null", state("", ""))).apply(created(R"("k":1,"x":1,"y":1)"));
  CHECK(copy.graph().back() == "(:A {k: 1, x: 1, y: 1})-[:R]->(:A {k: 2})");
  copy.apply(streams("updated", node, state(a, R"("k":1,"x":1,"y":1)"), state(a, R"("x":1,"y":2)")));
  CHECK(copy.graph().back() == "(:A {x: 1, y: 2})-[:R]->(:A {k: 2})");
  copy.apply(streams("updated", node, state(a, R"("x":1,"y":2)"), state(R"("B")", R"("y":2)")));
  CHECK(copy.graph().back() == "(:B {y: 2})-[:R]->(:A {k: 2})");

  CHECK(events(by_schema).apply(created(R"("k":"2024-03-01")", R"("k":"LocalDate")")).graph() ==
        Lines{R"((:A {k: "2024-03-01"}))"});
  CHECK_THROWS_WITH(events(by_schema).apply(created(R"("x":1)")), ContainsSubstring("the node has no key"));
}

TEST_CASE("the schema strategy keeps equal parallel relationships, and tombstones delete them") {
  const std::string create = streams("created", edge, "null", state("", R"("w":1)"));
  Copy copy = events(by_schema);
  copy.apply(create).apply(create).apply(create);
  copy.apply(streams("updated", edge, state("", R"("w":1)"), state("", R"("v":2)")));
  copy.apply(streams("deleted", edge, state("", R"("w":1)"), "null"));
  CHECK(copy.graph() == Lines{"(:A {k: 1})", "(:A {k: 2})", "(:A {k: 1})-[:R {v: 2}]->(:A {k: 2})",
                              "(:A {k: 1})-[:R {w: 1}]->(:A {k: 2})"});
  copy.apply("null", R"({"start":{"labels":["A"],"ids":{"k":1}},"end":{"labels":["A"],"ids":{"k":2}},"label":"R"})");
  CHECK(copy.graph().size() == 2);
  CHECK(events({{"strategy", "schema"}, {"ends", "match"}}).apply(create).graph().empty());
}

TEST_CASE("the schema strategy never repeats a relationship that a snapshot publishes again") {
  const auto publish = [](Copy& copy, std::string_view operation, std::string_view entity, std::string_view snapshot) {
    constexpr std::string_view none = R"({"properties":{}})";
    Record record = make_record("t", {}, copy.json(streams(operation, entity, none, none)));
    record.headers = copy.json(fmt::format(R"({{"graft.sequence":"1:1","graft.snapshot":{}}})", snapshot));
    return copy.apply(record).graph();
  };
  constexpr std::string_view overlaps = R"("overlaps")";
  Copy keeping = events(by_schema);
  CHECK(publish(keeping, "created", edge, "null").back() == "(:A {k: 1})-[:R]->(:A {k: 2})");
  CHECK_THROWS_WITH(publish(keeping, "created", edge, overlaps), ContainsSubstring("parallel.relationships=source-id"));

  Copy copy = events({{"strategy", "schema"}, {"parallel.relationships", "source-id"}});
  const std::string twin = std::string(edge).replace(edge.find('9'), 1, "8");
  for (const std::string_view each : {edge, std::string_view(twin), edge}) publish(copy, "created", each, overlaps);
  CHECK(copy.graph().size() == 4);
  CHECK(publish(copy, "deleted", twin, overlaps) ==
        Lines{"(:A {k: 1})", "(:A {k: 2})", R"((:A {k: 1})-[:R {sourceId: "9"}]->(:A {k: 2}))"});
}

TEST_CASE("an export's period is checked, and does not go with a snapshot") {
  for (const char* period : {"2025-03-01T10:00Z", "2025-03-01/2025-03-02", "2025-03-01T10:00Z/2025-03-01T09:00Z"}) {
    CHECK_THROWS_WITH(events({{"export.period", period}}), ContainsSubstring("a start and an end"));
  }
  Copy copy = events({{"export.period", "2025-03-01T10:00Z/2025-03-01T11:00Z"}});
  Record record = make_record("t", {}, copy.json(streams("created", edge, "null", R"({"properties":{}})")));
  record.headers = copy.json(R"({"graft.sequence":"1:1"})");
  CHECK_THROWS_WITH(copy.apply(record), ContainsSubstring("unset decoder.export.period"));
}

TEST_CASE("an update treats what it did not change as the option says") {
  std::string wide;
  for (int index = 0; index < 200; ++index) wide += fmt::format(R"("w{}":1,)", index);
  const auto after_update = [&](const char* mode) {
    return events({{"strategy", "schema"}, {"properties", mode}})
        .given(R"({"type":"node","op":"create","labels":["A"],"properties":{"k":1,"local":1,"same":0,"w7":1}})")
        .apply(streams("updated", node, state(a, wide + R"("k":1,"same":1)"), state(a, R"("k":1,"same":1,"v":1)")))
        .graph()
        .at(0);
  };
  CHECK(after_update("replace") == "(:A {k: 1, same: 1, v: 1})");
  CHECK(after_update("merge") == "(:A {k: 1, local: 1, same: 1, v: 1})");
  CHECK(after_update("diff") == "(:A {k: 1, local: 1, same: 0, v: 1})");
}

TEST_CASE("a Neo4j 5 update means the same as a DIFF and in FULL") {
  const auto entity = [](std::string_view keys) {
    return fmt::format(R"("eventType":"n","elementId":"1","labels":["A","B"],"keys":{{"A":{}}})", keys);
  };
  const std::string whole = state(R"("A","B")", R"("k":1,"same":1,"gone":1)");
  const std::string create = capture("DIFF", "c", entity(R"({"k":1})"), "null", whole);
  for (const auto* keys : {R"([{"k":1,"other":null}])", R"([{"k":2}])"}) {
    for (const std::string& update :
         {capture("DIFF", "u", entity(keys), state(R"("B")", R"("k":1,"gone":1)"),
                  state(R"("C")", R"("k":2,"gone":null)")),
          capture("FULL", "u", entity(keys), whole, state(R"("A","C")", R"("k":2,"same":1)"))}) {
      CHECK(events().apply(create).apply(update).graph() ==
            Lines{R"((:A:C:SourceEvent {k: 2, same: 1, sourceId: "1"}))"});
      CHECK(events(by_schema).apply(create).apply(update).graph() == Lines{"(:A:C {k: 2, same: 1})"});
    }
  }
}

TEST_CASE("a Neo4j 5 relationship with a key is changed without its ends") {
  const auto entity = [](std::string_view keys) {
    return fmt::format(R"("eventType":"r","elementId":"9","type":"R","keys":[{{"n":1}}],
        "start":{{"elementId":"1","keys":{0}}},"end":{{"elementId":"1","keys":{0}}})",
                       keys);
  };
  const std::string first = state("", R"("n":1)");
  Copy copy = events(by_schema);
  CHECK_THROWS_WITH(copy.apply(capture("FULL", "c", entity("{}"), "null", first)),
                    ContainsSubstring("start node has no key"));
  copy.apply(capture("FULL", "c", entity(R"({"A":[{"k":1}]})"), "null", first));
  copy.apply(capture("DIFF", "u", entity("{}"), state("", ""), state("", R"("v":2)")));
  CHECK(copy.graph().back() == "(:A {k: 1})-[:R {n: 1, v: 2}]->(:A {k: 1})");
  CHECK(copy.apply(capture("FULL", "d", entity("{}"), first, "null")).graph() == Lines{"(:A {k: 1})"});
}
