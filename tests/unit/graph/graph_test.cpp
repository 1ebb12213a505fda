#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <random>

#include "connectors/cypher/quoting.hpp"
#include "connectors/cypher/statement.hpp"
#include "connectors/graph/new_nodes.hpp"
#include "connectors/graph/values.hpp"
#include "graft/error.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/temporal.hpp"
#include "samples.hpp"

namespace graft::graph::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Lines = std::vector<std::string>;

class Changes {
 protected:
  Arena arena() { return storage_.arena(); }
  std::span<const Member> json(std::string_view map) { return members(parse_json(map, arena())); }
  std::span<const Text> named(std::string_view label) { return arena().array({text(arena().copy(label))}); }
  Identity id(std::string_view label, int64_t key) {
    return by_keys(named(label), arena().array({member("id", make_int(key))}));
  }

  Change edit(Change change, std::string_view properties, uint16_t flags) {
    set_properties(change, json(properties));
    change.flags = flags;
    return change;
  }

  Change node(uint8_t operation, const Identity& identity, std::string_view properties = "{}", uint16_t flags = 0) {
    return edit(node_change(operation, identity), properties, flags);
  }

  Change link(uint8_t operation, const End& from, const End& to, std::string_view properties = "{}",
              uint16_t flags = 0) {
    return edit(relationship_change(operation, by_keys(named("T"), {}), arena().array({from, to})), properties, flags);
  }

  End match(std::string_view label, int64_t key) { return {GRAFT_END_MATCH, id(label, key)}; }
  End merge(std::string_view label, int64_t key) { return {GRAFT_END_MERGE, id(label, key)}; }

  void add(const Change& change, uint32_t span = 0) {
    items.push_back({nullptr, arena().make(change), 1, span, std::ssize(items)});
  }

  const Steps& steps() { return steps_.emplace(items, target); }

  std::vector<size_t> row_counts() {
    const Steps& all = steps();
    plan_ = plan(all, all_items(all));
    std::vector<size_t> counts;
    for (const Statement& statement : plan_.statements) counts.push_back(statement.rows.size());
    return counts;
  }

  std::string only_cypher(const cypher::Options& options = {}) {
    REQUIRE(row_counts().size() == 1);
    return cypher::statement_text(plan_.statements[0], options);
  }

  Target target{.constraints = {{GRAFT_NODE, "User", {"id"}}, {GRAFT_NODE, "Product", {"id"}}}};
  MemoryGraph graph{target};
  std::vector<Item> items;

 private:
  ArenaStorage storage_;
  std::optional<Steps> steps_;
  Plan plan_;
};

TEST_CASE_METHOD(Changes, "merge, update and replace") {
  CHECK(graph.apply(node(GRAFT_UPDATE, id("A", 1), R"({"x":1})")) == 1);
  CHECK(graph.apply(node(GRAFT_MERGE, id("A", 1), R"({"x":1,"y":2.0})")) == 0);
  graph.apply(node(GRAFT_MERGE, by_keys(named("A"), json(R"({"id":1.0})")), R"({"x":null})"));
  CHECK(graph.render() == Lines{"(:A {id: 1, y: 2.0})"});
  Change replace = node(GRAFT_UPDATE, id("A", 1), R"({"z":["a"]})", GRAFT_REPLACE_PROPERTIES);
  set_added_labels(replace, named("B"));
  graph.apply(replace);
  CHECK(graph.render() == Lines{R"((:A:B {id: 1, z: ["a"]}))"});
  graph.apply(node(GRAFT_UPDATE, id("B", 1), "{}", GRAFT_REPLACE_LABELS));
  CHECK(graph.render() == Lines{R"((:B {id: 1, z: ["a"]}))"});
}

TEST_CASE_METHOD(Changes, "a source id is stored under the target's label and property") {
  graph.apply(node(GRAFT_MERGE, by_id(GRAFT_BY_SOURCE_ID, "7", named("Hint"))));
  CHECK(graph.render() == Lines{R"((:SourceEvent {sourceId: "7"}))"});
}

TEST_CASE_METHOD(Changes, "from is found before to") {
  CHECK(graph.apply(link(GRAFT_MERGE, match("A", 1), merge("B", 2))) == 1);
  CHECK(graph.render().empty());
  CHECK(graph.apply(link(GRAFT_MERGE, merge("A", 1), match("B", 2))) == 1);
  CHECK(graph.render() == Lines{"(:A {id: 1})"});
}

TEST_CASE_METHOD(Changes, "one match, open ends and spared nodes") {
  for (const int to : {2, 2, 3, 4}) graph.apply(link(GRAFT_CREATE, merge("A", 1), merge("B", to)));
  graph.apply(link(GRAFT_DELETE, match("A", 1), match("B", 2), "{}", GRAFT_ONE_MATCH));
  Change prune = link(GRAFT_DELETE, match("A", 1), {GRAFT_END_ANY});
  set_spared(prune, arena().array({id("B", 2), id("B", 4)}));
  graph.apply(prune);
  CHECK(graph.render() == Lines{"(:A {id: 1})", "(:B {id: 2})", "(:B {id: 3})", "(:B {id: 4})",
                                "(:A {id: 1})-[:T]->(:B {id: 2})", "(:A {id: 1})-[:T]->(:B {id: 4})"});
}

TEST_CASE_METHOD(Changes, "a refused record leaves nothing") {
  graph.apply(link(GRAFT_MERGE, merge("User", 1), merge("Product", 1)));
  const Lines before = graph.render();
  const Change first = node(GRAFT_MERGE, id("User", 2));
  CHECK_THROWS_WITH(graph.apply(std::vector{first, node(GRAFT_DELETE, id("User", 1))}),
                    ContainsSubstring("still has relationships"));
  CHECK_THROWS_WITH(graph.apply(std::vector{first, node(GRAFT_UPDATE, id("User", 1), R"({"id":2.0})")}),
                    "a constraint allows only one :User {id: 2.0}");
  CHECK(graph.render() == before);
}

TEST_CASE_METHOD(Changes, "what cannot be stored is refused by name") {
  const auto refusal = [&](std::string_view properties) { check_change(node(GRAFT_MERGE, id("A", 1), properties)); };
  CHECK_THROWS_WITH(refusal(R"({"p":{}})"), "the property 'p' cannot be stored: it is a map");
  CHECK_THROWS_WITH(refusal(R"({"p":[[1]]})"), ContainsSubstring("a list that holds a list"));
  CHECK_THROWS_WITH(refusal(R"({"p":[1,null]})"), ContainsSubstring("a list that holds null"));
  CHECK_THROWS_WITH(refusal(R"({"p":[1,"a"]})"), ContainsSubstring("both an integer and a string"));
  CHECK_THROWS_WITH(refusal(R"({"":1})"), "a property's name is empty");
  CHECK_THROWS_WITH(refusal(R"({"a\u0000":1})"), ContainsSubstring("NUL"));
  CHECK_NOTHROW(refusal(R"({"p":[1,2.5],"q":[],"r":null})"));
  CHECK_THROWS_WITH(check_change(node(GRAFT_MERGE, by_keys({}, arena().array({member("k", make_float(NAN))})))),
                    "the key 'k' is NaN");
  CHECK_THROWS_WITH(check_change(node(GRAFT_MERGE, by_id(GRAFT_BY_INTERNAL_ID, "1"))),
                    ContainsSubstring("target's own id"));
}

TEST_CASE_METHOD(Changes, "keys compare exactly, and values render by type") {
  CHECK(same_key(make_int(1), make_float(1)));
  CHECK(key_hash(parse_json("[1,0]", arena())) == key_hash(parse_json("[1.0,-0.0]", arena())));
  CHECK_FALSE(same_key(make_int(9007199254740993), make_float(9007199254740992.0)));
  CHECK_FALSE(same_key(make_int(1), make_string("1")));
  CHECK(render(parse_json("[5e-324,2.0,1e16]", arena())) == "[5e-324, 2.0, 1e+16]");
  CHECK(render(*parse_temporal(GRAFT_LOCAL_TIME, "01:02:03.004", arena())) == "localtime(01:02:03.004000000)");
  CHECK(render(*parse_temporal(GRAFT_DATE_TIME, "2024-03-01T10:15Z", arena())) ==
        "datetime(2024-03-01T10:15:00.000000000+00:00)");
}

TEST_CASE_METHOD(Changes, "a mix of changes needs one statement for each shape") {
  for (int user = 0; user < 1000; ++user) {
    add(node(GRAFT_MERGE, id("User", user), R"({"name":"n","score":1})"));
    add(node(GRAFT_MERGE, id("Product", user / 4), R"({"name":"n"})", GRAFT_REPLACE_PROPERTIES));
    add(link(GRAFT_MERGE, match("User", user / 2), match("Product", user / 4), R"({"price":1})"));
    add(node(GRAFT_UPDATE, id("User", user / 3), R"({"score":2})"));
    add(node(GRAFT_UPDATE, id("User", -1 - user / 2), R"({"score":2})"));
    if (user % 10 == 9) add(link(GRAFT_DELETE, match("User", user / 2), match("Product", user / 4)));
  }
  CHECK(row_counts() == std::vector<size_t>{1000, 250, 500, 500, 100});
}

TEST_CASE_METHOD(Changes, "each end is merged once, and lanes share no node") {
  std::mt19937 random(1);
  for (int user = 0; user < 2000; ++user) {
    add(link(GRAFT_MERGE, merge("User", user % 1500), merge("Product", user < 100 ? user : random() % 100)), user % 4);
  }
  const auto counts = row_counts();
  REQUIRE(counts.size() == 3);
  CHECK(counts[0] == 1500);
  CHECK(counts[1] == 100);
  const Steps& all = steps();
  CHECK_FALSE(lanes_of_partitions(all, 1));
  const Lanes split = lanes_of_records(all, all_items(all), 500).value();
  CHECK(split.rest.size() < 300);
  std::map<uint32_t, size_t> lane_of_slot;
  size_t shared = 0;
  for (const size_t lane : {0, 1}) {
    for (const uint32_t item : split.lanes[lane]) {
      for (const Step& step : all.of_item(item))
        shared += lane_of_slot.try_emplace(step.slot, lane).first->second != lane;
    }
  }
  CHECK(shared == 0);
}

TEST_CASE_METHOD(Changes, "creates do not part the relationships that follow them") {
  for (int user = 0; user < 10; ++user) {
    add(node(GRAFT_CREATE, by_keys(named("User"), {}), "{\"id\":" + std::to_string(user) + "}"));
    add(link(GRAFT_CREATE, match("User", user), match("Product", 1)));
  }
  CHECK(row_counts() == std::vector<size_t>{10, 10});
}

TEST_CASE_METHOD(Changes, "a write to a constrained property is not folded away") {
  for (const auto* email : {R"({"email":"a"})", R"({"email":"b"})"}) add(node(GRAFT_MERGE, id("User", 1), email));
  CHECK(row_counts() == std::vector<size_t>{1});
  target.constraints.push_back({GRAFT_NODE, "User", {"email"}});
  CHECK(row_counts() == std::vector<size_t>{2});
  CHECK_THAT(only_cypher(), ContainsSubstring("CALL { WITH row"));
}

TEST_CASE_METHOD(Changes, "rare sets of properties share a statement") {
  for (int user = 0; user < 50; ++user)
    add(node(GRAFT_MERGE, id("User", user), "{\"p" + std::to_string(user) + "\":1}"));
  CHECK_THAT(only_cypher(), ContainsSubstring("SET e += row[1]"));
}

TEST_CASE_METHOD(Changes, "Cypher has a column for each property") {
  target = {.rows_for_columns = 1};
  add(node(GRAFT_MERGE, id("User", 1), R"({"b":1,"a":2})"));
  const std::string tail = "\nWITH count(*) AS matched\nRETURN matched, [] AS labels, 0 AS held";
  CHECK(only_cypher() ==
        "UNWIND $rows AS row\nMERGE (e:`User` {`id`: row[0]})\nSET e.`a` = row[1], e.`b` = row[2]" + tail);
  CHECK(only_cypher({.expects_no_match = true}) ==
        "UNWIND $rows AS row\nCREATE (e:`User` {`a`: row[1], `b`: row[2], `id`: row[0]})" + tail);
}

TEST_CASE_METHOD(Changes, "an end that many rows share is found once for them") {
  for (int user = 0; user < 300; ++user)
    add(link(GRAFT_CREATE, match("User", user / 2), match("Product", user % 3 / 2)));
  CHECK_THAT(only_cypher(), ContainsSubstring("MATCH (b:`Product` {`id`: row[1]})\nWITH rows, b UNWIND rows AS row\n"));
}

TEST_CASE_METHOD(Changes, "a new node needs no pruning, and its first relationship of a type no merge") {
  for (int order = 0; order < 3; ++order) {
    add(node(GRAFT_MERGE, id("Order", order), R"({"n":1})"));
    add(link(GRAFT_DELETE, match("Order", order), {GRAFT_END_ANY, {}}));
    add(link(GRAFT_MERGE, match("Order", order), match("User", 1)));
  }
  add(link(GRAFT_DELETE, match("Order", 9), {GRAFT_END_ANY, {}}));
  const auto prunings_and_creates = [&](size_t created) {
    const Steps& all = steps();
    Plan whole = plan(all, all_items(all));
    NewNodes new_nodes(all);
    new_nodes.pass(whole.statements.at(0));
    new_nodes.watch(whole.statements[0]);
    new_nodes.note_created(whole.statements[0], created);
    new_nodes.pass(whole.statements.at(1));
    return std::pair(whole.statements[1].rows.size(), new_nodes.pass(whole.statements.at(2)));
  };
  CHECK(prunings_and_creates(3) == std::pair(size_t{1}, true));
  CHECK(prunings_and_creates(2) == std::pair(size_t{4}, false));
  add(link(GRAFT_MERGE, match("Order", 2), match("User", 2)));
  CHECK(prunings_and_creates(3) == std::pair(size_t{1}, false));
}

TEST_CASE_METHOD(Changes, "a server without dynamic labels has each one named") {
  add(node(GRAFT_MERGE, id("User", 1), "{}", GRAFT_REPLACE_LABELS));
  const Names every_label{"Old", "User"};
  CHECK_THAT(only_cypher({.every_label = &every_label}), ContainsSubstring("\nREMOVE e:`Old`\n"));
}

TEST_CASE("a quoted name stays a name") {
  CHECK(cypher::quote("Größe 1") == "`Größe 1`");
  CHECK(cypher::quote("a`b") == "`a``b`");
  CHECK(cypher::quote(R"(a\u0060b)") == R"(`a\u005Cu0060b`)");
  CHECK_THROWS_AS(cypher::quote(""), Error);
  CHECK_THROWS_AS(cypher::quote(std::string_view("a\0b", 3)), Error);
}

}  // namespace
}  // namespace graft::graph::test
