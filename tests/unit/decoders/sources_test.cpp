#include "connectors/neo4j/sources/sources.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "connectors/bolt/writer.hpp"
#include "connectors/neo4j/presets/source_presets.hpp"
#include "connectors/neo4j/sources/outbox_entry.hpp"
#include "connectors/neo4j/sources/routes.hpp"
#include "connectors/neo4j/sources/selectors.hpp"
#include "connectors/neo4j/values/source_order.hpp"
#include "copy.hpp"
#include "graft/plugin.hpp"

using namespace graft;
using Catch::Matchers::ContainsSubstring;
using core::Config;

namespace {

struct RoutesAlone {
  static constexpr const char* name = "routes";
  static constexpr const char* doc = "";
  static Options options() { return neo4j::Routes::options(); }
  RoutesAlone(const Settings& settings, Host /*host*/) : routes(settings) {}
  static void poll(Call /*call*/, Poll& /*poll*/) {}
  neo4j::Routes routes;
};

// One line a route: topic, whether for nodes, names, included, excluded and whether with all keys.
test::Lines routes(const Config& options) {
  test::Harness harness(source<RoutesAlone>(), options);
  const Value all = parse_json(static_cast<RoutesAlone*>(harness.self())->routes.to_json("garden"), harness.arena());
  test::Lines lines;
  for (const Value& route : items(all)) {
    std::string& line = lines.emplace_back();
    for (const Member& part : members(route)) line += (line.empty() ? "" : " ") + to_json(part.value);
    std::erase(line, '"');
  }
  return lines;
}

std::string refusal(const graft_plugin* plugin, Config options) {
  options.insert({{"endpoint", "bolt://127.0.0.1"}, {"auth", "NONE"}});
  try {
    const test::Harness harness(plugin, options);
  } catch (const core::Refusal& refused) {
    return refused.problems.at(0).key + ": " + refused.problems.at(0).message;
  }
  return "accepted";
}

}  // namespace

TEST_CASE("routes are in the syntax of the Streams plugin") {
  CHECK(routes({}) == test::Lines{"garden true [] [] [] false", "garden false [] [] [] false"});
  CHECK(routes({{"topic.nodes.a.b", " Plant:Tree { tag, first-name } ;`Odd ``One`{*, -note}; *;"}}) ==
        test::Lines{"a.b true [Plant,Tree] [tag,first-name] [] false", "a.b true [Odd `One] [] [note] false",
                    "a.b true [] [] [] false"});
  CHECK(routes({{"topic.relationships.r.from.Garden", "GROWS_IN{-row}"},
                {"topic.relationships.r.key_strategy", "all"},
                {"topic.nodes.n.from.other", "Plant"},
                {"publish.unrouted.kind", "true"}}) ==
        test::Lines{"r false [GROWS_IN] [] [row] true", "garden true [] [] [] false"});
  CHECK_THROWS_WITH(routes({{"topic.nodes.n.from.other", "Plant"}}), ContainsSubstring("another database"));
}

TEST_CASE("a source names the option and the place of a fault") {
  const auto [is_outbox, key, value, cause] = GENERATE(table<bool, std::string, std::string, std::string>({
      {true, "topic.nodes.t", "Plant{tag", "expected } at the end"},
      {true, "topic.nodes.t", "Plant Tree", "expected ; at character 7"},
      {true, "topic.nodes.t", "`Plant", "a closing `"},
      {true, "topic.nodes.a b", "Plant", "a topic's name"},
      {true, "topic.relationships.t", "A:B", "expected ; at character 2"},
      {true, "topic.relationships.t.key_strategy", "most", "default or all"},
      {false, "topic.t.patterns", "(:Plant", "expected ) at the end"},
      {false, "topic.t.patterns", "({tag: pear})", "a text, a number"},
      {false, "topic.t.patterns", "({name})-->()", "properties of its ends"},
      {false, "topic.t.patterns.0.operation", "merge", "CREATE, UPDATE, DELETE"},
      {false, "topic.t.patterns.0.operation", "create", "no pattern"},
      {false, "topic.t.key-strategy", "skip", "without patterns"},
      {false, "topic.t.pattern", "()", "after the topic"},
      {false, "topic.patterns", "()", "after the topic"},
  }));
  CHECK_THAT(refusal(is_outbox ? neo4j::outbox_source() : neo4j::cdc_source(), {{key, value}}),
             ContainsSubstring(key + ": ") && ContainsSubstring(cause));
}

TEST_CASE("selectors match as the server's do") {
  ArenaStorage storage;
  const Value event = parse_json(R"({"eventType": "r", "operation": "u", "type": "GROWS_IN", "keys": [],
      "start": {"labels": ["Plant", "Tree"], "keys": {"Plant": [{"tag": 7}]}}, "end": {"labels": ["Bed"], "keys": {}}})",
                                 storage.arena());
  const auto matches = [&](std::string_view patterns) {
    return std::ranges::count_if(neo4j::parse_selectors(patterns, storage.arena()),
                                 [&](const neo4j::ChangeSelector& each) { return each.matches(event, null_value); });
  };
  CHECK(matches("(:Plant:Tree {tag: 7})-[:GROWS_IN {+row}]->(:Bed)") == 1);
  CHECK(matches("(:Bed)<-[]-(:Plant), (:Bed)-[r]-(), ()-->()") == 3);
  CHECK(matches("(), (:Bed)-[]->(), ()-[:SHADES]-(), (:Plant:Bed)-[]-(), ({tag: '7'})-[]->()") == 0);
}

TEST_CASE("an entry gives records with rising sequences, and a cut one is refused") {
  ArenaStorage storage;
  bolt::Writer packed;
  const auto parts = R"([2, 41, 1700, "ann", 5, 9, ["t", "Plant", "tag", "Long"], [["Plant", ["tag"]]],
      2, 0, 12, 1, 1, 1, 2, 3, 7,   6, 0, 3, "key", "text"])";
  for (const Value& part : items(parse_json(parts, storage.arena()))) packed.value(part);
  ArenaVector<Record> records(storage.arena());
  REQUIRE(neo4j::add_entry_records(packed.bytes(), {"db1", 8, 100}, storage.arena(), records) == 2);
  const Record& event = records.span()[0];
  CHECK(to_json(get(event.value, "payload")) ==
        R"({"id":"12","type":"node","before":{"labels":["Plant"],"properties":{"tag":7}},"after":null})");
  const graft_order order = neo4j::source_order(event.value, event.headers);
  CHECK(std::tuple(order.transaction, order.position, order.sequence, order.stream) == std::tuple(41, 5, 100, 8U));
  CHECK(to_json(records.span()[1].headers) == R"({"graft.sequence":"8:101"})");
  CHECK(records.span()[1].partition == 3);
  for (size_t size = 0; size < packed.size(); ++size) {
    CHECK_THROWS_AS(neo4j::add_entry_records(packed.bytes().substr(0, size), {}, storage.arena(), records), Error);
  }
}

TEST_CASE("events of every shape say where they stand") {
  ArenaStorage storage;
  const auto place = [&](std::string_view event, std::string_view headers = "{}") {
    const auto order = neo4j::source_order(parse_json(event, storage.arena()), parse_json(headers, storage.arena()));
    return std::array{order.transaction, order.position, order.sequence};
  };
  using Place = std::array<int64_t, 3>;
  CHECK(place(R"({"meta": {"tx_id": 3, "tx_event_id": 1}})") == Place{3, 1, 0});
  CHECK(place(R"({"txId": 4, "seq": 2})") == Place{4, 2, 0});
  CHECK(place("{}", R"({"neo4j.source.cdc.tx-id": "5", "neo4j.source.cdc.tx-seq": 6})") == Place{5, 6, 0});
  CHECK(place("null", R"({"graft.sequence": "1:9"})") == Place{0, 0, 9});
  CHECK(place("null", R"({"graft.sequence": "one:9"})") == Place{0, 0, 0});
  CHECK(place("null", R"({"graft.sequence": "1:9x"})") == Place{0, 0, 0});
}

TEST_CASE("the Streams keys keep their meaning") {
  Config native = test::translate(preset<neo4j::StreamsSource>(),
                                  {{"neo4j.uri", "bolt://a"}, {"streams.source.topic.nodes.movies", "Movie{*}"}});
  CHECK(native["source"] == "neo4j-outbox");
  CHECK(native["source.topic.nodes.movies"] == "Movie{*}");
  CHECK(native["source.publish.unrouted.kind"] == "true");
}
