#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "plugins/converters/converters.hpp"
#include "plugins/datagen/quickstarts.hpp"
#include "plugins/support/json.hpp"
#include "tests/unit/support/harness.hpp"

using namespace graft;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::Matches;

namespace {

const graft_plugin* plugin(size_t index) { return graft_plugin_entry()->plugins[index]; }

struct Datagen : test::Harness {
  explicit Datagen(core::Config config, std::span<const graft_source_offset> stored = {})
      : Harness(plugin(0), (config.insert({{"kafka.topic", "users"}, {"max.interval", "0"}}), config)) {
    call(&graft_source::open, stored.data(), stored.size());
  }

  std::span<const Record> poll() {
    last = {sizeof(graft_poll)};
    call(&graft_source::poll, &last);
    return {last.records.items, last.records.count};
  }

  graft_poll last{};
};

}  // namespace

TEST_CASE("datagen makes users, keyed by their id") {
  Datagen datagen({{"iterations", "200"}});
  const auto records = datagen.poll();
  REQUIRE(records.size() == 200);
  for (const Record& record : records) {
    REQUIRE_THAT(
        to_json(record.value),
        Matches(
            R"re(\{"registertime":1[45]\d{11},"userid":"User_[1-9]","regionid":"Region_[1-9]","gender":"(MALE|FEMALE|OTHER)"\})re"));
    REQUIRE(view(record.key) == view(get(record.value, "userid")));
  }
  CHECK(schema_name(records[0].value) == "ksql.users");
  CHECK(to_json(records[7].headers) == R"({"task.generation":0,"task.id":0,"current.iteration":7})");
  CHECK(datagen.poll().empty());
  CHECK_THAT(datagen.report().notices.at(0), ContainsSubstring("all 200 records"));
}

TEST_CASE("each quickstart's records are as its schema says, and have its key") {
  for (const datagen::Quickstart& quickstart : datagen::quickstarts()) {
    CAPTURE(quickstart.name);
    Datagen source({{"quickstart", std::string(quickstart.name)}, {"iterations", "20"}});
    test::Harness converter(converters::json_converter());
    const auto records = source.poll();
    REQUIRE(records.size() == 20);
    for (const Record& record : records) {
      graft_encoded encoded{};
      Value read{};
      converter.call(&graft_converter::write, &record.value, size_t{1}, &encoded);
      converter.call(&graft_converter::read, &encoded, size_t{1}, &read);
      REQUIRE(to_json(read) == to_json(record.value));
      REQUIRE(to_json(record.key) == to_json(*find(read, quickstart.key_field)));
    }
  }
}

TEST_CASE("datagen follows its seed, key field and stored offset") {
  const auto first = [](const char* seed) { return to_json(Datagen({{"random.seed", seed}}).poll()[0].value); };
  CHECK(first("1") == first("1"));
  CHECK(first("1") != first("2"));
  CHECK(Datagen({{"schema.keyfield", "registertime"}}).poll()[0].key.kind == GRAFT_INT);
  CHECK_THROWS_AS(Datagen({{"schema.keyfield", "age"}}), core::Refusal);

  Datagen before({{"iterations", "3"}});
  before.poll();
  Datagen after({{"iterations", "5"}}, {before.last.offsets, before.last.offset_count});
  const auto records = after.poll();
  REQUIRE(records.size() == 2);
  CHECK(to_json(records[0].headers) == R"({"task.generation":1,"task.id":0,"current.iteration":3})");
}

TEST_CASE("Confluent's class name stands for datagen") {
  const core::Config native = test::translate(plugin(1), {{"kafka.topic", "users"}, {"iterations", "9"}});
  CHECK(native.at("source") == "datagen");
  CHECK(native.at("source.kafka.topic") == "users");
  CHECK(native.at("source.iterations") == "9");
  CHECK_THROWS_AS(test::translate(plugin(1), {{"kafka.topic", "users"}, {"schema.string", "{}"}}), core::Refusal);
}
