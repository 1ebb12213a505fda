// After any changes to a small database, the graph is the one that its rows stand for, and that a fresh load gives.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <catch2/catch_test_macros.hpp>
#include <random>

#include "connectors/debezium/decoder.hpp"
#include "tests/unit/decoders/copy.hpp"

using namespace graft;

namespace {

// The columns a and b are foreign keys to `person`, in which 0 is null. `note` is large: PostgreSQL logs it only if
// it changes.
struct Row {
  int id;
  int a;
  int b;
  int size;
  int note;
};

constexpr std::array<std::string_view, 3> tables{"person", "knows", "call"};
constexpr size_t person = 0;
constexpr size_t knows = 1;  // its primary key is a and b

const core::Config mapping{
    {"node.person", "(:Person{!id})-[:CHILD_OF]->(:Person{!id: a}), -[:CHILD_OF]->(:Person{!id: b})"},
    {"relationship.knows", "(:Person{!id: a})-[:KNOWS{-id}]->(:Person{!id: b})"},
    {"relationship.call", "(:Person{!id: a})<-[:CALLED{size, note}]-(:Person{!id: b})"}};

std::string json_of(const Row& row, bool has_note = true) {
  const auto nullable = [](int number) { return number == 0 ? "null" : std::to_string(number); };
  return fmt::format(R"({{"id":{},"a":{},"b":{},"size":{},"note":"{}"}})", row.id, nullable(row.a), nullable(row.b),
                     nullable(row.size), has_note ? std::to_string(row.note) : "__debezium_unavailable_value");
}

std::string key_of(size_t table, const Row& row) {
  return table == knows ? fmt::format(R"({{"a":{},"b":{}}})", row.a, row.b) : fmt::format(R"({{"id":{}}})", row.id);
}

class Database {
 public:
  explicit Database(unsigned seed) : random_(seed), logs_old_rows_(seed % 2 == 0), is_compacted_(seed % 3 == 0) {}

  void change() {
    const size_t table = below(3);
    auto& rows = rows_[table];
    Row row{below(6) + 1, someone(), someone(), below(3), below(100)};
    const bool is_free = !rows.contains(key_of(table, row)) && (table != knows || (row.a != 0 && row.b != 0));
    if (rows.empty() || below(2) == 0) {
      if (is_free) put(table, 'c', nullptr, row);
      return;
    }
    const Row old = std::next(rows.begin(), below(std::ssize(rows)))->second;
    if (const int kind = below(4); kind == 0 || (kind == 1 && is_free)) {
      // A changed primary key is a delete and a create. What referred to the row follows, or lets go.
      if (table == person) release(old.id);
      remove(table, rows.at(key_of(table, old)));
      if (table == person && (row.a == old.id || row.b == old.id)) row.a = row.b = 0;
      if (kind == 1) put(table, 'c', nullptr, row);
      return;
    }
    row.id = old.id;
    if (table == knows || below(2) == 0) std::tie(row.a, row.b) = std::pair(old.a, old.b);
    row.note = below(2) == 0 ? old.note : old.note + 1;
    put(table, 'u', &old, row);
  }

  test::Lines followed() const { return copy_.graph(); }

  // Join tables come first, before the nodes that they name.
  test::Lines loaded_afresh() const {
    test::Copy fresh(debezium::row_decoder(), mapping);
    for (size_t table = tables.size(); table-- > 0;) {
      for (const auto& [key, row] : rows_[table]) fresh.apply(event(table, 'r', "null", json_of(row)), key);
    }
    return fresh.graph();
  }

  size_t element_count() const {
    size_t count = rows_[person].size() + rows_[knows].size();
    for (const auto& [key, row] : rows_[person]) count += (row.a != 0 ? 1 : 0) + (row.b != 0 && row.b != row.a ? 1 : 0);
    for (const auto& [key, row] : rows_[2]) count += row.a != 0 && row.b != 0 ? 1 : 0;
    return count;
  }

 private:
  int below(int64_t limit) { return static_cast<int>(random_() % limit); }

  int someone() {
    const int index = below(std::ssize(rows_[person]) + 1);
    return index == 0 ? 0 : std::next(rows_[person].begin(), index - 1)->second.id;
  }

  static std::string event(size_t table, char op, std::string_view before, std::string_view after) {
    return fmt::format(R"({{"op":"{}","before":{},"after":{},"source":{{"table":"{}"}}}})", op, before, after,
                       tables[table]);
  }

  void send(size_t table, std::string_view key, std::string_view value) {
    Record record = make_record(tables[table], copy_.json(key), copy_.json(value));
    record.offset = offset_++;
    copy_.apply(record);
  }

  void put(size_t table, char op, const Row* old, const Row& row) {
    const std::string before = old != nullptr && logs_old_rows_ ? json_of(*old) : "null";
    // An event that lacks a value is refused if its relationship may have moved.
    const bool has_note = old == nullptr || old->note != row.note || (table == 2 && !logs_old_rows_);
    send(table, key_of(table, row), event(table, op, before, json_of(row, has_note)));
    rows_[table][key_of(table, row)] = row;
  }

  void remove(size_t table, Row row) {
    const std::string key = key_of(table, row);
    if (!is_compacted_) send(table, key, event(table, 'd', logs_old_rows_ ? json_of(row) : key, "null"));
    send(table, key, "null");
    rows_[table].erase(key);
  }

  void release(int id) {
    for (size_t table = 0; table < tables.size(); ++table) {
      for (const auto& [key, old] : std::map(rows_[table])) {
        if (old.a != id && old.b != id) continue;
        const Row freed{old.id, old.a == id ? 0 : old.a, old.b == id ? 0 : old.b, old.size, old.note};
        table == knows ? remove(table, old) : put(table, 'u', &old, freed);
      }
    }
  }

  std::mt19937 random_;
  bool logs_old_rows_;
  bool is_compacted_;
  std::array<std::map<std::string, Row>, 3> rows_;
  int64_t offset_ = 0;
  test::Copy copy_{debezium::row_decoder(), mapping};
};

}  // namespace

TEST_CASE("after any row changes the graph equals a fresh load's") {
  size_t elements = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    Database database(seed);
    for (int step = 1; step <= 120; ++step) {
      CAPTURE(seed, step);
      database.change();
      if (step % 6 != 0) continue;
      REQUIRE(database.followed() == database.loaded_afresh());
      REQUIRE(database.followed().size() == database.element_count());
    }
    elements += database.element_count();
  }
  CHECK(elements > 600);
}
