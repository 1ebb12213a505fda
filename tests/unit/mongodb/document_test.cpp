#include <fmt/format.h>
#include <fmt/ranges.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>

#include "connectors/graph/planner.hpp"
#include "connectors/graph/validity.hpp"
#include "connectors/mongodb/decoder/decoder.hpp"
#include "graft/abi_sweep.h"
#include "tests/unit/decoders/copy.hpp"

namespace graft::test {
namespace {

using Catch::Matchers::ContainsSubstring;

class Documents : public Copy {
 public:
  explicit Documents(const core::Config& options = {}) : Copy(mongodb::document_decoder(), options) {}

  Documents& put(std::string_view value, std::string_view key = "null", std::string_view topic = "d.c") {
    apply(make_record(topic, json(key), json(value)));
    return *this;
  }

  // Each node as its label and key, then each relationship's type.
  Lines outline() const {
    Lines lines;
    for (const std::string& line : graph()) {
      const auto between = [&](std::string_view start, char end) {
        const size_t first = line.find(start) + start.size();
        return line.substr(first, line.find(end, first) - first);
      };
      lines.push_back(line.contains(")-[:") ? between(")-[:", ' ')
                                            : between("Document:", ' ') + " " + between("_key: \"", '"'));
    }
    std::ranges::sort(lines);
    return lines;
  }
};

Lines root_with(std::string_view properties) {
  return {fmt::format(R"((:Document:c {{_held: true, _id: "1", _key: "d/c#1"{}}}))", properties)};
}

std::string as_string(std::string_view json) { return to_json(make_string(json)); }

std::string change(std::string_view operation, std::string_view rest) {
  return fmt::format(R"({{"_id": {{"_data": "82"}}, "operationType": "{}", "ns": {{"db": "d", "coll": "c"}}, {}}})",
                     operation, rest);
}

std::string debezium(std::string_view operation, std::string_view after) {
  return fmt::format(R"({{"op": "{}", "before": null, "after": {}, "source": {{"db": "d", "collection": "c"}}}})",
                     operation, after);
}

TEST_CASE("a talk becomes three nodes and two relationships") {
  const std::string talk =
      R"((:Document:talks {_held: true, _id: "t1", _key: "conf/talks/t1", topics: ["graphs", "kafka"]}))";
  const std::string session = R"((:Document:session {_id: "t1", _key: "conf/talks/t1/session", title: "Grafting"}))";
  const std::string speaker = R"((:Document:speaker {_id: "t1", _key: "conf/talks/t1/speaker", handle: "pear"}))";
  CHECK(Documents()
            .put(R"({"_id": "t1", "session": {"title": "Grafting"}, "topics": ["graphs", "kafka"],
                     "speaker": {"handle": "pear"}, "room": null})",
                 "null", "prefix.conf.talks")
            .graph() == Lines{session, speaker, talk, talk + "-[:talks_session {_held: true}]->" + session,
                              talk + "-[:talks_speaker {_held: true}]->" + speaker});
}

TEST_CASE("every place in a document has a node of its own") {
  CHECK(Documents().put(R"({"_id": 1, "a": {"g": {}}, "b": {"g": {}}, "c": {}})").outline() ==
        Lines{"a d/c#1/a", "a_g", "b d/c#1/b", "b_g", "c d/c#1", "c d/c#1/c", "c_a", "c_b", "c_c", "g d/c#1/a/g",
              "g d/c#1/b/g"});
  constexpr std::string_view lines = R"({"_id": 1, "l": [{}, 7, {}, [{}]]})";
  CHECK(Documents().put(lines).outline() ==
        Lines{"c d/c#1", "c_l0", "c_l2", "c_l3_0", "l0 d/c#1/l#0", "l2 d/c#1/l#2", "l3_0 d/c#1/l#3#0"});
  CHECK(Documents(core::Config{{"array.labels", "shared"}}).put(lines).outline() ==
        Lines{"c d/c#1", "c_l", "c_l", "c_l", "l d/c#1/l#0", "l d/c#1/l#2", "l d/c#1/l#3#0"});
  CHECK(Documents()
            .put(R"({"_id": "1/a"})")
            .put(R"({"_id": "1", "a": {}})")
            .put(R"({"_id": 1.0})")
            .put(R"({"_id": 1})", "null", "e.c")
            .outline() == Lines{"a d/c/1/a", "c d/c#1", "c d/c/1", "c d/c/1~1a", "c e/c#1", "c_a"});
}

TEST_CASE("arrays and awkward names lose nothing") {
  CHECK(Documents().put(R"({"_id": 1, "a": [0, null, 2], "b": [false, ""], "c": []})").graph() ==
        root_with(R"(, a: [0, 2], b: ["false", ""], c: [])"));
  CHECK(Documents().put(R"({"_id": 1, "m": [[], [1], [1], [[2]]], "m1": "own"})").graph() ==
        root_with(R"(, m0: [], m1: "own", m1_: [1], m2: [1], m3_0: [2])"));
  CHECK(
      Documents().put(R"({"_id": 1, "_key": "x", "__key": "y", "_held": false, "`}) DELETE n //": 1})").graph() ==
      Lines{
          R"((:Document:c {___key: "y", __held: false, __key: "x", _held: true, _id: "1", _key: "d/c#1", `}) DELETE n //: 1}))"});
  CHECK(Documents().put(R"({"_id": 1, "GraftOffset": {}, "x": {"$numberLong": "many"}})").outline() ==
        Lines{"_GraftOffset d/c#1/GraftOffset", "c d/c#1", "c__GraftOffset", "c_x", "x d/c#1/x"});
}

TEST_CASE("a stub lasts as long as something refers to it") {
  Documents copy;
  copy.put(R"({"_id": 1, "u_id": [{"$numberLong": "7"}, null, {"$oid": "ab"}]})")
      .put(R"({"_id": 2, "p": {"u_id": 7}})");
  const Lines with_stub = copy.graph();
  CHECK(copy.outline() == Lines{"c d/c#1", "c d/c#2", "c_p", "c_u", "c_u", "p d/c#2/p", "p_u", "u d/u#7", "u d/u/ab"});
  CHECK(copy.put(R"({"_id": 7, "name": "x", "home": {}})", "null", "d.u").graph().size() == with_stub.size() + 2);
  CHECK(copy.put("null", R"({"_id": 7})", "d.u").graph() == with_stub);
  CHECK(copy.put(R"({"_id": 1})").outline() == Lines{"c d/c#1", "c d/c#2", "c_p", "p d/c#2/p", "p_u", "u d/u#7"});
  CHECK(copy.put("null", "2").graph() == root_with(""));
}

TEST_CASE("every dialect and envelope gives one graph") {
  const Lines expected = root_with(fmt::format(
      R"(, b: "AQI=", d: {}, f: 1.5, m: "1.10", n: 3, o: "ab", r: "/a/i", u: "000102030405060708090a0b0c0d0e0f")",
      "datetime(2026-01-02T03:04:05.000000000+00:00)"));
  for (const std::string_view document : {
           R"({"_id": {"$numberLong": "1"}, "b": {"$binary": "AQI=", "$type": "00"}, "d": {"$date": 1767323045000},
               "f": 1.5, "m": {"$numberDecimal": "1.10"}, "n": 3, "o": {"$oid": "ab"}, "r": {"$regex": "a", "$options": "i"},
               "u": {"$binary": "AAECAwQFBgcICQoLDA0ODw==", "$type": "04"}, "z": {"$undefined": true}})",
           R"({"_id": {"$numberInt": "1"}, "b": {"$binary": {"base64": "AQI=", "subType": "00"}},
               "d": {"$date": {"$numberLong": "1767323045000"}}, "f": {"$numberDouble": "1.5"}, "m": {"$numberDecimal": "1.10"},
               "n": {"$numberInt": "3"}, "o": {"$oid": "ab"}, "r": {"$regularExpression": {"pattern": "a", "options": "i"}},
               "u": {"$binary": {"base64": "AAECAwQFBgcICQoLDA0ODw==", "subType": "04"}}})",
           R"({"_id": 1, "b": "AQI=", "d": {"$date": "2026-01-02T03:04:05Z"}, "f": 1.5, "m": "1.10", "n": 3, "o": "ab",
               "r": "/a/i", "u": {"$uuid": "00010203-0405-0607-0809-0a0b0c0d0e0f"}})"}) {
    const std::string update = change("update", fmt::format(R"("fullDocument": {})", document));
    CHECK(Documents().put(document).graph() == expected);
    for (const std::string& event : {update, debezium("r", as_string(document))}) {
      const std::string enveloped =
          fmt::format(R"({{"schema": {{"type": "string"}}, "payload": {}}})", as_string(event));
      for (const std::string& value :
           {event, as_string(event), as_string(as_string(event)), enveloped, as_string(enveloped)}) {
        CHECK(Documents().put(value, "null", "routed").graph() == expected);
      }
    }
  }
}

TEST_CASE("every form of a delete finds its document") {
  const std::vector<std::pair<std::string, std::string>> deletes{
      {change("delete", R"("documentKey": {"shard": 4, "_id": {"$numberLong": "1"}})"), "null"},
      {debezium("d", "null"), R"({"id": "1"})"},
      {debezium("d", "null"), as_string(R"({"schema": {}, "payload": {"id": "{\"$numberLong\": \"1\"}"}})")},
      {"null", R"({"id": "1"})"},
      {"null", R"("1")"},
      {"null", as_string(R"({"_id": 1})")}};
  for (const auto& [value, key] : deletes)
    CHECK(Documents().put(R"({"_id": 1, "a": {"b": {}}})").put(value, key).graph().empty());
}

TEST_CASE("an event that says nothing about a document changes nothing") {
  Documents copy;
  copy.put(R"({"_id": 1})").put(change("update", R"("fullDocument": null)"), "1").put(debezium("u", "null"), "1");
  CHECK(copy.put(change("createIndexes", R"("x": 1)")).graph() == root_with(""));
  CHECK(copy.put(R"({"_id": 1, "op": "d", "operationType": "delete"})").graph() ==
        root_with(R"(, op: "d", operationType: "delete")"));
}

TEST_CASE("a drop or a rename is a bad record, until it is to be ignored") {
  for (const std::string& event :
       {change("drop", R"("x": 1)"), change("rename", R"("to": {})"), debezium("t", "null")}) {
    CHECK_THROWS_WITH(Documents().put(event), ContainsSubstring("c was dropped") && ContainsSubstring("drops=ignore"));
    CHECK(Documents(core::Config{{"drops", "ignore"}}).put(R"({"_id": 1})").put(event).graph() == root_with(""));
  }
}

TEST_CASE("an update without its document stops the task unless its delete follows") {
  const auto as_change = [](char operation, int64_t seconds) {
    return change(
        operation == 'd' ? "delete" : "update",
        fmt::format(R"("fullDocument": null, "clusterTime": {{"$timestamp": {{"t": {}, "i": 1}}}})", seconds));
  };
  const auto as_debezium = [](char operation, int64_t seconds) {
    return fmt::format(R"({{"op": "{}", "after": null, "source": {{"ts_ms": {}}}}})", operation, seconds * 1000);
  };
  for (const auto event : {+as_change, +as_debezium}) {
    Documents copy;
    // The producer is an hour behind.
    const auto send = [&](char operation, std::string_view id, int64_t seconds) {
      Record record = make_record("d.c", copy.json(id), copy.json(event(operation, seconds)));
      record.timestamp = (seconds + 3600) * 1000;
      copy.apply(record);
    };
    copy.put(R"({"_id": 1})");
    send('u', "1", 1000);
    send('d', "2", 4000);
    send('d', "1", 4500);
    send('u', "3", 9000);
    CHECK(copy.graph().empty());
    CHECK_THROWS_WITH(send('u', "3", 13'000), ContainsSubstring("no delete followed"));
  }
}

TEST_CASE("a document with the fields of an event is a document") {
  constexpr std::string_view poser = R"({"_id": "x", "operationType": "delete", "ns": {}, "documentKey": {"_id": 1}})";
  CHECK(std::ranges::contains(Documents().put(R"({"_id": 1})").put(poser).graph(), root_with("")[0]));
}

TEST_CASE("what cannot be mapped is a bad record that says why") {
  const auto repeated = [](std::string_view part, size_t count) {
    return fmt::format("{}", fmt::join(std::vector(count, part), ""));
  };
  Documents copy;
  CHECK_THROWS_WITH(copy.put(R"({"a": 1})"), ContainsSubstring("no _id"));
  CHECK_THROWS_WITH(copy.put("[1]"), ContainsSubstring("a list, not a document"));
  CHECK_THROWS_WITH(copy.put(change("update", R"("documentKey": {"_id": 1})")), ContainsSubstring("updateLookup"));
  CHECK_THROWS_WITH(copy.put(debezium("c", as_string(repeated(R"({"a":)", 5000)))), ContainsSubstring("128"));
  CHECK_THROWS_WITH(copy.put(R"({"_id": 1, "a": [)" + repeated("{},", 20'000) + "{}]}"),
                    ContainsSubstring("20000 nodes"));
  CHECK_THROWS_WITH(copy.put(fmt::format(R"({{"_id": 1, "{}": [{}1]}})", repeated("k", 100'000), repeated("{},", 99))),
                    ContainsSubstring("8 MiB"));

  Change sweep = copy.decode(make_record("c", {}, copy.json(R"({"_id": 1, "a": {}})")))[3];
  sweep.flags |= GRAFT_SWEEP_FROM;
  CHECK_THROWS_WITH(graph::check_change(sweep), ContainsSubstring("sweeps"));
}

class RandomDocuments {
 public:
  explicit RandomDocuments(unsigned seed) : random_(seed) {}

  size_t below(size_t limit) { return random_() % limit; }
  std::string id() { return std::array{"1", "2", R"("1")", R"("1/a")"}.at(below(4)); }

  std::string fields(int depth) {
    std::string all = fmt::format(R"("n": {})", below(3));
    for (const std::string_view name : {"a", "b", "a0"}) {
      if (below(2) == 0) all += fmt::format(R"(, "{}": {})", name, value(depth));
      if (below(4) == 0) all += fmt::format(R"(, "{}_id": {})", name, below(3) == 0 ? "[" + id() + ", 2]" : id());
    }
    return all;
  }

 private:
  std::string value(int depth) {
    const size_t kind = below(depth < 3 ? 4 : 2);
    if (kind < 2) return kind == 0 ? "null" : id();
    if (kind == 2) return "{" + fields(depth + 1) + "}";
    const std::string first = value(depth + 1);
    return fmt::format("[{}, {}]", first, value(depth + 1));
  }

  std::mt19937 random_;
};

TEST_CASE("after any change the graph is that of a fresh load") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    RandomDocuments random(seed);
    Documents followed;
    std::map<std::pair<std::string, std::string>, std::string> stored;
    for (int step = 0; step < 25; ++step) {
      const std::pair<std::string, std::string> place{random.below(2) == 0 ? "d.a" : "d.b", random.id()};
      if (random.below(3) == 0) {
        stored.erase(place);
        followed.put("null", fmt::format(R"({{"_id": {}}})", place.second), place.first);
      } else {
        stored[place] = fmt::format(R"({{"_id": {}, {}}})", place.second, random.fields(0));
        followed.put(stored[place], "null", place.first);
      }
      Documents fresh;
      for (const auto& [at, document] : stored) fresh.put(document, "null", at.first);
      CAPTURE(seed, step);
      REQUIRE(followed.graph() == fresh.graph());
    }
  }
}

TEST_CASE("a batch of documents is a few statements, however many there are") {
  Documents copy;
  std::vector<Item> items;
  for (int number = 0; number < 300; ++number) {
    const std::string document = fmt::format(R"({{"_id": {}, "a": {{"x": 1}}, "u_id": {}}})", number, number % 7);
    const auto made = copy.decode(make_record("c", {}, copy.json(document)));
    items.push_back({nullptr, made.data(), static_cast<uint32_t>(made.size()), 0, number});
  }
  const graph::Target target{.constraints = {{GRAFT_NODE, "Document", {"_key"}}}};
  const graph::Steps steps(items, target);
  const graph::Plan plan = graph::plan(steps, graph::all_items(steps));
  CHECK(plan.statements.size() == 7);
  CHECK(std::ranges::none_of(plan.statements, &graph::Statement::is_ordered));
}

}  // namespace
}  // namespace graft::test
