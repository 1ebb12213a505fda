#include "connectors/neo4j/query/cursor.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>

#include "connectors/neo4j/query/query_text.hpp"
#include "graft/error.hpp"
#include "plugins/support/json.hpp"

using namespace graft;
using namespace graft::neo4j;
using Row = RowMemory::Row;

namespace {

// A table that is polled with `stamp > $lastCheck`, or with >=.
struct Polling {
  explicit Polling(Cursor::Rules given, size_t most_rows = SIZE_MAX) : rules(given), limit(most_rows) {
    rules.is_paged = limit != SIZE_MAX;
    cursor.emplace(rules).start_at(-1);
    store();
  }

  void add(int64_t stamp) { table.push_back({print_of(make_int(std::ssize(table)), 0), stamp}); }

  // Returns whether the round is over.
  bool run(size_t cut_after = SIZE_MAX) {
    last_check = cursor->begin_run(now, wall_clock);
    std::vector<Row> result = table;
    std::erase_if(result, [&](Row row) { return row.stamp < last_check + (includes_last ? 0 : 1); });
    std::ranges::shuffle(result, random);
    if (rules.is_paged) std::ranges::stable_sort(result, {}, &Row::stamp);
    for (const Row row : result | std::views::take(std::min({limit, cut_after, result.size()}))) {
      if (cursor->is_new(row)) ++delivered[row.print];
    }
    store();
    if (cut_after != SIZE_MAX) return cursor->abandon_run(), false;
    const bool is_over = cursor->end_run(now += run_millis);
    store();
    return is_over;
  }

  void round() {
    while (!run()) continue;
  }
  void store() {
    if (const auto members = cursor->take_offset(storage.arena())) offset = to_json(make_map(*members));
  }
  void restart() { cursor.emplace(rules).restore(parse_json(offset, storage.arena()), storage.arena()); }
  size_t repeats() const {
    return std::ranges::count_if(delivered, [](const auto& each) { return each.second > 1; });
  }

  Cursor::Rules rules;
  size_t limit;
  bool includes_last = false;
  int64_t now = 0;
  int64_t wall_clock = INT64_MAX;
  int64_t run_millis = 0;
  int64_t last_check = 0;
  std::optional<Cursor> cursor;
  std::vector<Row> table;
  std::map<uint64_t, int> delivered;
  std::string offset;
  ArenaStorage storage;
  std::mt19937 random;
};

constexpr int64_t some_millis = 1'800'000'000'000;

}  // namespace

TEST_CASE("every row within the window is delivered once, through outages and restarts") {
  for (unsigned seed = 0; seed < 80; ++seed) {
    CAPTURE(seed);
    Polling polling({.window = 5}, seed % 4 == 3 ? 40 : SIZE_MAX);
    polling.includes_last = seed % 3 == 0;
    std::mt19937 random(seed);
    int64_t clock = seed % 2 == 0 ? some_millis : 10;
    for (int step = 0; step < 30; ++step) {
      clock += random() % 3 + 1;
      for (auto count = random() % 12; count > 0; --count) polling.add(clock - random() % 6);
      if (random() % 3 == 0) polling.run(random() % 20);
      if (random() % 4 == 0) polling.restart();
      polling.round();
      REQUIRE(polling.delivered.size() == polling.table.size());
    }
    REQUIRE(polling.repeats() == 0);
    REQUIRE(polling.last_check > clock - 20);
  }
}

TEST_CASE("a crash within a round that is too large for an offset loses nothing") {
  Polling polling({.most_listed = 10});
  for (int64_t row = 0; row < 300; ++row) polling.add(some_millis + row * 1000);
  polling.run(100);
  polling.restart();
  polling.round();
  CHECK(polling.delivered.size() == 300);
}

TEST_CASE("the window is ten seconds of a clock, and grows by the time that a round takes") {
  const auto window = [](int64_t stamp, int64_t run_millis, int rounds) {
    Polling polling({});
    polling.run_millis = run_millis;
    polling.add(stamp);
    for (int round = 0; round < rounds; ++round) polling.round();
    return stamp - polling.last_check - 1;
  };
  CHECK(window(some_millis, 0, 2) == 10'000);
  CHECK(window(some_millis * 1000, 0, 2) == 10'000'000);
  CHECK(window(some_millis * 1'000'000, 0, 2) == 10'000'000'000);
  CHECK(window(some_millis, 60'000, 2) == 70'000);
  CHECK(window(some_millis, 60'000, 3) == 10'000);
  CHECK(window(500'000, 0, 2) == 500'000);
  CHECK(window(500'000, 0, 3) == 10'000);
}

TEST_CASE("an offset stays small however many rows share a stamp") {
  Polling polling({.most_listed = 100});
  for (int row = 0; row < 12'000; ++row) polling.add(some_millis);
  polling.round();
  CHECK(polling.offset.size() < 50'000);
  polling.add(some_millis + 1);
  polling.restart();
  polling.round();
  CHECK(polling.repeats() == 0);

  polling.add(some_millis);
  polling.restart();
  polling.round();
  CHECK(polling.delivered.size() == 12'002);
  CHECK(polling.repeats() < 12);
}

TEST_CASE("ties beyond a LIMIT stop the source before it passes them") {
  Polling polling({}, 10);
  for (int row = 0; row < 15; ++row) polling.add(7);
  polling.add(8);
  CHECK_THROWS_WITH(polling.round(), Catch::Matchers::EndsWith("start the edited query from 6"));
}

TEST_CASE("rows that come between two pages are not taken for ties beyond a LIMIT") {
  for (int runs_before = 1; runs_before < 5; ++runs_before) {
    Polling polling({}, 10);
    polling.add(7);
    for (int run = 0; run < runs_before; ++run) polling.run();
    polling.add(8);
    polling.round();
    polling.round();
    CHECK(polling.delivered.size() == 2);
    CHECK(polling.repeats() == 0);
  }
}

TEST_CASE("a row dated in the future hides no later row") {
  for (const int64_t future : {some_millis + 86'400'000, int64_t{253'402'300'799'000}, INT64_MAX}) {
    Polling polling({});
    polling.wall_clock = some_millis;
    polling.add(future);
    for (int step = 0; step < 5; ++step) {
      polling.add(polling.wall_clock += 60'000);
      polling.round();
      CHECK(polling.cursor->has_met_future());
      if (step == 2) polling.restart();
    }
    CHECK(polling.delivered.size() == 6);
    CHECK(polling.repeats() == 0);
    CHECK(polling.last_check > some_millis);
  }
}

TEST_CASE("a LIMIT that only makes pages is left out, and one that skips rows is refused") {
  const std::string rows = "MATCH (n) WHERE n.t > $lastCheck ";
  for (const std::string& start : {rows + "RETURN n.t AS t ", rows + "RETURN n.t AS t ORDER BY t "}) {
    const std::string cypher = start + "LIMIT 100; // paged";
    CHECK(QueryText(cypher, true).to_run == start);
    CHECK_FALSE(QueryText(cypher, true).has_limit);
    CHECK(QueryText(cypher, false).to_run == cypher);
  }
  for (const std::string& cypher :
       {rows + "RETURN n.t AS t ORDER BY t DESC LIMIT 5", rows + "WITH n ORDER BY n.t LIMIT 5 RETURN n",
        std::string("MATCH (n) RETURN n LIMIT 5")}) {
    CHECK(QueryText(cypher, true).to_run == cypher);
    CHECK(QueryText(cypher, true).has_limit);
  }
  CHECK_THROWS_WITH(QueryText(rows + "WITH n LIMIT 5 RETURN n", true), Catch::Matchers::ContainsSubstring("ORDER BY"));
}

TEST_CASE("an operator's offset is the next $lastCheck") {
  Polling polling({});
  polling.offset = R"({"value": 41})";
  polling.restart();
  CHECK(polling.cursor->begin_run(0) == 41);
  for (const char* wrong : {R"({"value": "41"})", R"({"value": 1, "seen": "AA=="})", R"({"value": 1, "behind": -1})"}) {
    polling.offset = wrong;
    CHECK_THROWS_AS(polling.restart(), Error);
  }
}

TEST_CASE("rows are counted alike in memory and on disk") {
  for (const size_t most_in_memory : {3, 1000}) {
    RowMemory memory(most_in_memory);
    const auto known = [&](uint64_t first, uint64_t last) {
      return std::ranges::count_if(std::views::iota(first, last),
                                   [&](uint64_t row) { return memory.meet({row / 2, static_cast<int64_t>(row)}); });
    };
    CHECK(known(0, 101) == 0);
    CHECK(memory.turn([](Row row) { return row.stamp >= 10; }) == 91);
    CHECK(known(0, 50) == 40);
    memory.turn_unfinished();
    CHECK(known(0, 200) == 101);
  }
}

TEST_CASE("a print depends on values, and not on the order of a map") {
  ArenaStorage storage;
  const auto print = [&](const char* json) { return print_of(parse_json(json, storage.arena()), 0); };
  CHECK(print(R"({"a": 1, "b": [2]})") == print(R"({"b": [2], "a": 1})"));
  std::set<uint64_t> prints;
  for (const char* json : {"1", "1.0", "true", R"("1")", "[1]", "[[],1]", "[[1]]", "[1,2]", "[2,1]", "null", "[]", "{}",
                           R"({"a":1,"b":2})", R"({"a":2,"b":1})"}) {
    CHECK(prints.insert(print(json)).second);
  }
}

TEST_CASE("a query's text shows its limit and its volatile columns") {
  const QueryText query(
      "WITH timestamp() AS now MATCH (n) WHERE n.timestamp > $lastCheck AND n.limit < now // LIMIT 1\n"
      "RETURN n.now AS a, now - n.born AS age, date(n.born) AS b, {at: datetime.realtime()} AS `c d`, rand(), "
      "n.timestamp AS timestamp, n.a STARTS WITH 'rand()' AS e, datetime({timezone: 'UTC'}) AS f");
  CHECK(query.uses_last_check);
  CHECK_FALSE(query.has_limit);
  for (const char* column : {"age", "c d", "rand()", "f"}) CHECK(query.is_volatile(column));
  for (const char* column : {"a", "b", "timestamp", "e", "it's"}) CHECK_FALSE(query.is_volatile(column));
  CHECK(QueryText("MATCH (n) RETURN n limit 5").has_limit);
  CHECK_FALSE(QueryText("RETURN '$lastCheck'").uses_last_check);
}
