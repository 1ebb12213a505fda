// Whatever a record or a setting holds, the outcome is well formed, or a refusal.
#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "connectors/debezium/decoder.hpp"
#include "connectors/graph/memory_graph.hpp"
#include "connectors/mongodb/decoder/decoder.hpp"
#include "connectors/neo4j/decoders/decoders.hpp"
#include "connectors/neo4j/sources/selectors.hpp"
#include "connectors/neo4j/sources/sources.hpp"
#include "connectors/patterns/pattern_parser.hpp"
#include "connectors/templates/template.hpp"
#include "core/base/files.hpp"
#include "core/conformance/well_formed.hpp"
#include "plugins/support/decimal.hpp"
#include "plugins/support/header_text.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/temporal.hpp"
#include "plugins/support/utf8.hpp"
#include "plugins/transforms/date_pattern.hpp"
#include "tests/unit/support/fuzzing.hpp"
#include "tests/unit/support/harness.hpp"
#include "tests/unit/transforms/chain_runner.hpp"

namespace graft::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using core::conformance::require;
using core::conformance::require_well_formed;

// For a parser that is reached by setting up a plugin.
bool is_accepted(const auto& set_up) {
  try {
    set_up();
    return true;
  } catch (const core::Refusal&) {
    return false;
  }
}

// Each record goes on into a graph, as in a preview.
void fuzz_decoder(const graft_plugin* plugin, const core::Config& options, const std::vector<std::string>& samples) {
  Harness harness(plugin, options);
  const auto decode = core::Plugin(*plugin).table<graft_decoder>().decode;
  fuzz(samples, {.rounds = 150}, [&](std::string_view json, Arena arena) {
    const Record record = make_record("d.c", {}, parse_json(json, arena));
    core::CallFrame call(arena);
    graft_changes outputs{};
    call.check(decode(harness.self(), call.raw(), {&record, 1}, &outputs));
    if (!call.rejections.empty()) return false;
    const std::span changes(outputs.items, outputs.count);
    for (const Change& change : changes) require_well_formed(change);
    graph::MemoryGraph graph;
    graph.apply(changes);
    graph.render();
    return true;
  });
}

// The values of the cases that have no bad record and whose config has a key that contains `strategy`.
std::vector<std::string> values_in(std::string_view file, std::string_view strategy) {
  ArenaStorage storage;
  const std::string json = core::read_file(fmt::format("{}/tests/cases/{}.json", GRAFT_SOURCE_DIR, file));
  std::vector<std::string> values;
  for (const Value& example : items(parse_json(json, storage.arena()))) {
    if (!items(get(example, "bad")).empty() || !to_json(get(example, "config")).contains(strategy)) continue;
    for (const Value& record : items(get(example, "records"))) {
      if (get(record, "value").kind == GRAFT_MAP) values.push_back(to_json(get(record, "value")));
    }
  }
  return values;
}

}  // namespace

TEST_CASE("damaged patterns", "[fuzz]") {
  fuzz({"(:A:`B``c`{!id: key.id, *, -x})-[:R{+a, b: `c d`}]->(:C{!é})", "User{!id} BOUGHT{price} Item{!no, -x}"}, {},
       [](std::string_view text, Arena) { return neo4j::parse_pattern(text).has_value(); });
  fuzz({"(:A{!a})-[:R]->(:B{!b: c}), <-[:S{*}]-(:C{!c})"}, {},
       [](std::string_view text, Arena) { return neo4j::parse_star(text).has_value(); });
}

TEST_CASE("damaged routes and selectors", "[fuzz]") {
  fuzz({"Plant:Tree { tag, first-name } ;`Odd ``One`{*, -note}; *;"}, {.rounds = 50}, [](std::string_view text, Arena) {
    return is_accepted([&] {
      Harness(neo4j::outbox_source(), {{"endpoint", "bolt://127.0.0.1"}, {"topic.nodes.t", std::string(text)}});
    });
  });
  fuzz({R"((a:A:`B` {id: 7, s: 'x\'', t: true})<-[r:R {+a, -b, *}]-(:C), (:D {name}), ()--())"}, {},
       [](std::string_view text, Arena arena) {
         const Value event = parse_json(R"({"eventType": "n", "labels": ["D"], "keys": {"D": [{"id": 7}]}})", arena);
         for (const auto& selector : neo4j::parse_selectors(text, arena)) selector.matches(event, null_value);
         return true;
       });
}

TEST_CASE("damaged templates", "[fuzz]") {
  const std::array<neo4j::Binding, 2> bindings{{{"event", neo4j::Part::value}, {"__key", neo4j::Part::key}}};
  fuzz({"MERGE (a:`A``b` {id: event.a.id}) ON CREATE SET a.x = 'it\\'s' MERGE (b:B {id: __key}) MERGE (a)-[:R]->(b) // "
        "c",
        "CYPHER 5 WITH event AS e, 1.5 AS p /* c */ UNWIND e['l'] AS i MATCH (n) WHERE n.a STARTS WITH \"x\" RETURN n;",
        "WITH * CALL { WITH event CREATE (:$(event.l)) } RETURN 1 AS a UNION ALL\u00A0DETACH DELETE n RETURN 2 AS a"},
       {.refusal = GRAFT_FATAL}, [&](std::string_view cypher, Arena) {
         std::ignore = neo4j::Template(cypher, bindings, neo4j::Wrapping::none);
         return !neo4j::Template(cypher, bindings).locate("Invalid input (line 3, column 9 (offset: 40))").empty();
       });
}

TEST_CASE("damaged temporals read back as they are written", "[fuzz]") {
  fuzz({"+12024-02-29", "23:59:58.125", "10:00+05:30:10", "1999-12-31T23:59:59.999999999",
        "2024-03-31T02:30:00-01:00[Atlantic/Azores]", "-P1Y2M3W4DT5H6M-7.5S"},
       {.rounds = 1500}, [](std::string_view iso, Arena arena) {
         for (uint32_t kind = GRAFT_DATE; kind <= GRAFT_DURATION; ++kind) {
           const auto value = parse_temporal(kind, iso, arena);
           if (!value) continue;
           const std::string written = temporal_text(*value);
           const auto again = parse_temporal(kind, written, arena);
           require(again && temporal_text(*again) == written, "it does not read back");
           return true;
         }
         return false;
       });
}

TEST_CASE("damaged decimals read back as they are written", "[fuzz]") {
  fuzz({"-12.50", "123456789012345678901234567890.000123", "1.5e-12"}, {}, [](std::string_view json, Arena arena) {
    const auto number = try_parse_json(json, arena, JsonNumbers::as_written);
    if (!number || number->kind != GRAFT_DECIMAL) return false;
    const std::string plain = plain_decimal(view(*number));
    exact_float(plain);
    const int64_t scale = decimal_scale(plain);
    require(decimal_from_bytes(decimal_to_bytes(plain, scale), scale) == plain, "it does not read back");
    return true;
  });
}

TEST_CASE("damaged headers", "[fuzz]") {
  fuzz({"-300", "1.25e10", "2024-02-29", "10:20:30.000Z", "2024-02-29T10:20:30.000Z", R"({"a": [007, "\u00e9"]})"},
       {.rounds = 1000}, [](std::string_view text, Arena arena) {
         if (valid_utf8_prefix(text) != text.size()) return false;
         const Value value = guess_header(text, arena);
         require_well_formed(value);
         return !to_json(value).empty() && value.kind != GRAFT_STRING;
       });
}

TEST_CASE("damaged date formats, and dates", "[fuzz]") {
  fuzz({"yyyy-MM-dd'T'HH:mm:ss.SSSXXX|2024-02-29T10:20:30.123+05:30",
        "G yy MMM d EEE h''a z|AD 24 Feb 9 Fri 3'PM GMT+1:00", "yyyyDDDkkZ|158228824-0800"},
       {.rounds = 1000}, [](std::string_view both, Arena) {
         const transforms::DatePattern pattern(both.substr(0, both.find('|')));
         for (const int64_t millis : {INT64_MIN, INT64_MAX}) pattern.format(millis);
         return !pattern.format(pattern.parse(both.substr(both.find('|') + 1))).empty();
       });
}

TEST_CASE("damaged field paths, and records with schemas", "[fuzz]") {
  const std::string record =
      R"({"schema": {"type": "struct", "fields": [{"field": "a", "type": "struct", "optional": true,
    "fields": [{"field": "b.`c", "type": "int32", "default": 1}]}, {"field": "l", "type": "array", "items": {"type": "int64",
    "name": "org.apache.kafka.connect.data.Timestamp"}}, {"field": "m", "type": "map", "keys": {"type": "int8"}, "values":
    {"type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}}]},
    "payload": {"a": {"b.`c": 7}, "l": [1, 2], "m": [[1, "AQI="]]}})";
  const auto casting = [](std::string_view path) {
    return core::Config{{"transforms", "t"},
                        {"transforms.t.type", "Cast$Value"},
                        {"transforms.t.field.syntax.version", "V2"},
                        {"transforms.t.spec", std::string(path) + ":int8"}};
  };
  const auto passes = [](ChainRunner& runner, std::string_view bytes) {
    return runner.run(std::array{core::Message{"t", 0, 0, 0, {}, text(bytes)}}).front().failure.empty();
  };
  fuzz({"a.`b.`c`"}, {.rounds = 40}, [&](std::string_view path, Arena) {
    return is_accepted([&] {
      ChainRunner runner(casting(path));
      passes(runner, record);
    });
  });
  ChainRunner runner(casting("a.`b.`c`"));
  fuzz({record}, {.rounds = 100}, [&](std::string_view bytes, Arena) { return passes(runner, bytes); });
}

TEST_CASE("damaged CUD messages and change events", "[fuzz]") {
  fuzz_decoder(neo4j::cud_decoder(), {}, values_in("cud", "cud"));
  fuzz_decoder(neo4j::change_event_decoder(), {{"strategy", "schema"}}, values_in("cdc", "cdc.schema"));
  fuzz_decoder(neo4j::change_event_decoder(), {{"strategy", "source-id"}}, values_in("cdc", "cdc.source"));
  fuzz_decoder(neo4j::pattern_decoder(), {{"pattern", "(:A{!id})-[:R]->(:B{!no: b.no})"}},
               {R"({"id": 1, "b": {"no": "x", "c": {"d": [1.5]}}})"});
  fuzz_decoder(
      debezium::row_decoder(), {{"node.t", "(:T{!id})-[:OF]->(:U{!id: u})"}},
      {R"({"op": "u", "before": {"id": 1, "u": 2}, "after": {"id": 1, "u": 3, "v": "x"}, "source": {"table": "t"}})"});
}

TEST_CASE("damaged extended JSON", "[fuzz]") {
  fuzz_decoder(
      mongodb::document_decoder(), {},
      {R"({"_id": {"$oid": "0a"}, "a": {"$date": {"$numberLong": "5"}}, "b": [{"$date": "2024-02-29T10:20:30Z"}, [1]],
                   "c": {"$binary": {"base64": "AQI=", "subType": "04"}}, "d_id": [{"$numberDouble": "1.0"}, {"k": 1}],
                   "e": {"$timestamp": {"t": 1, "i": 2}}, "f": {"$regex": "a", "$options": "i"}, "g": [{"h": {"$date": 7}}]})",
       R"({"_id": {"_data": "82"}, "operationType": "update", "ns": {"db": "d", "coll": "c"},
                   "documentKey": {"_id": 1}, "fullDocument": {"_id": 1, "a": {"$uuid": "0-1"}}})",
       R"({"op": "c", "after": "{\"_id\": 1, \"a\": {\"b\": 2}}", "source": {"db": "d", "collection": "c"}})"});
}

TEST_CASE("two splits share one record's allowance") {
  ChainRunner runner({{"transforms", "a,b"},
                      {"transforms.a.type", "SplitArray"},
                      {"transforms.a.field", "l"},
                      {"transforms.b.type", "SplitArray"},
                      {"transforms.b.field", "l"}});
  const std::string row = "[1,1,1,1,1,1,1,1,1,1]";
  const std::string record =
      fmt::format(R"({{"schema":null,"payload":{{"z":"{1}","l":[{0},{0},{0},{0},{0},{0},{0},{0}]}}}})", row,
                  std::string(1'000'000, 'z'));
  CHECK_THAT(runner.run(std::array{core::Message{"t", 0, 0, 0, {}, text(record)}}).front().failure,
             ContainsSubstring("more than 64 MiB"));
}

TEST_CASE("the longest durations are written, and read back") {
  ArenaStorage storage;
  for (const int64_t extreme : {INT64_MIN, INT64_MAX}) {
    const graft_duration whole{extreme, extreme, extreme, 0};
    const std::string written = temporal_text(make_duration(&whole));
    CHECK(temporal_text(parse_temporal(GRAFT_DURATION, written, storage.arena()).value()) == written);
  }
  const graft_duration beyond{0, 0, INT64_MAX, 2'500'000'000};
  CHECK(temporal_text(make_duration(&beyond)) == "P0M0DT9223372036854775809.500S");
}

}  // namespace graft::test
