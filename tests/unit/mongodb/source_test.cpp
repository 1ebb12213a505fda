#include "connectors/mongodb/source/source.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/unit/support/harness.hpp"

namespace graft::test {
namespace {

using core::Config;

std::string refused_key(Config config) {
  config.emplace("uri", "mongodb://127.0.0.1:1");
  try {
    const Harness harness(mongodb::change_source(), config);
  } catch (const core::Refusal& refusal) {
    CHECK_FALSE(std::string_view(refusal.what()).contains("hunter2"));
    return refusal.problems.at(0).key;
  }
  return "";
}

TEST_CASE("the MongoDB source names the option that is wrong") {
  CHECK(refused_key({{"start.from", "time"}, {"start.time", "2026-01-02T03:04:05Z"}}).empty());
  CHECK(refused_key({{"start.from", "time"}, {"start.time", R"({"$timestamp": {"t": 30, "i": 2}})"}}).empty());
  CHECK(refused_key({{"start.from", "time"}, {"start.time", "noon"}}) == "start.time");
  for (const auto& [key, value] : Config{{"uri", "mongo://me:hunter2@host"},
                                         {"collection", "orders"},
                                         {"namespaces.include", "orders"},
                                         {"fields.exclude", "_id"},
                                         {"pipeline", R"({"$match": {}})"},
                                         {"snapshot.pipeline", R"([{"$out": "other"}])"},
                                         {"snapshot.namespaces.regex", "("},
                                         {"topic.map", R"({"/.*": "all"})"}}) {
    CHECK(refused_key({{key, value}}) == key);
  }
}

TEST_CASE("MongoDB's connector keeps its defaults and its older keys") {
  const Config defaults{{"source", "mongodb"},
                        {"source.uri", "mongodb://localhost:27017"},
                        {"source.start.from", "now"},
                        {"source.full.document", "off"},
                        {"source.full.document.before.change", "off"},
                        {"source.publish", "events"},
                        {"source.tombstones", "false"},
                        {"source.value.format", "text"},
                        {"source.json.dialect", "legacy"}};
  CHECK(translate(mongodb::connector_preset(), {{"heartbeat.interval.ms", "1000"}}) == defaults);

  const Config native = translate(
      mongodb::connector_preset(),
      {{"copy.existing", "true"}, {"copy.existing.namespace.regex", "^shop"}, {"publish.full.document.only", "true"}});
  CHECK(native.at("source.start.from") == "snapshot");
  CHECK(native.at("source.snapshot.namespaces.regex") == "^shop");
  CHECK(native.at("source.full.document") == "updateLookup");
  CHECK_THROWS_AS(translate(mongodb::connector_preset(), {{"output.format.value", "schema"}}), core::Refusal);
}

}  // namespace
}  // namespace graft::test
