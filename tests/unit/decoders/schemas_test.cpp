// Each JSON Schema and its decoder agree on samples, and on every sample with one member removed or changed.
#include <fmt/format.h>
#include <rapidjson/schema.h>

#include <catch2/catch_test_macros.hpp>
#include <functional>

#include "copy.hpp"
#include "core/base/files.hpp"

using namespace graft;
using namespace graft::test;

namespace {

using Visit = std::function<void(const Value&)>;

// Visits `value` with each one of its parts in turn replaced, and each map with one member less or more.
void mutate(const Value& value, std::span<const Value> replacements, const Visit& visit) {
  for (const Value& replacement : replacements) visit(replacement);
  for (size_t index = 0; index < items(value).size(); ++index) {
    std::vector<Value> changed(items(value).begin(), items(value).end());
    mutate(items(value)[index], replacements, [&](const Value& item) {
      changed[index] = item;
      visit(make_list(changed));
    });
  }
  if (value.kind != GRAFT_MAP) return;
  const std::vector<Member> all(members(value).begin(), members(value).end());
  for (size_t index = 0; index < all.size(); ++index) {
    auto changed = all;
    mutate(all[index].value, replacements, [&](const Value& part) {
      changed[index].value = part;
      visit(make_map(changed));
    });
    changed.erase(changed.begin() + static_cast<ptrdiff_t>(index));
    visit(make_map(changed));
  }
  auto longer = all;
  longer.push_back(member("surplus", make_int(1)));
  visit(make_map(longer));
}

rapidjson::Document document(const std::string& json) {
  rapidjson::Document parsed;
  parsed.Parse(json.c_str());
  return parsed;
}

void check_agreement(std::string_view name, const graft_plugin* decoder, std::string_view replacements,
                     std::initializer_list<std::string_view> samples) {
  const auto source = document(core::read_file(fmt::format("{}/schemas/{}.schema.json", GRAFT_SOURCE_DIR, name)));
  const rapidjson::SchemaDocument schema(source);
  Copy copy(decoder);
  const auto verdict = [&](const Value& message) {
    std::string refusal;
    try {
      copy.decode(make_record("topic", {}, message));
    } catch (const Error& error) {
      refusal = error.what();
    }
    rapidjson::SchemaValidator validator(schema);
    const std::string json = to_json(message);
    CAPTURE(json, refusal);
    CHECK(document(json).Accept(validator) == refusal.empty());
    return refusal.empty();
  };
  for (const std::string_view sample : samples) {
    REQUIRE(verdict(copy.json(sample)));
    size_t refused = 0;
    mutate(copy.json(sample), items(copy.json(replacements)),
           [&](const Value& message) { refused += verdict(message) ? 0 : 1; });
    CHECK(refused > 10);
  }
}

}  // namespace

TEST_CASE("the CUD schema is true to its decoder") {
  check_agreement(
      "cud", neo4j::cud_decoder(), R"([null, true, "", [], {}, {"_id": 1}, "CREATE", "merge", "update", "delete"])",
      {R"([{"type":"node","op":"merge","labels":["A"],"ids":{"k":1},"properties":{"a":1},"detach":false}])",
       R"({"type":"Node","op":"delete","ids":{"_elementId":"4:x:1"},"detach":true,"from":null})",
       R"({"type":"relationship","op":"merge","rel_type":"R","ids":{"k":1},"properties":{"a":null},
           "from":{"labels":["A"],"ids":{"k":1},"op":"merge"},"to":{"ids":{"_id":2},"op":"match"}})",
       R"({"type":"relationship","op":"delete","rel_type":"R","ids":{"_id":1},"from":{"ids":{"k":1}},"to":{"ids":{"k":2}}})"});
}

// The decoder passes over what it has no use for, where a schema says what belongs there. Samples leave that out.
TEST_CASE("the Streams schema is true to its decoder") {
  check_agreement(
      "streams-event", neo4j::change_event_decoder(), R"([null, true, "", {}, "created", "updated"])",
      {R"({"meta":{"operation":"updated","txId":1},"payload":{"id":"1","type":"node","before":{"labels":["A"]},
                       "after":{"labels":["A"],"properties":{"a":[1],"p":{"crs":"wgs-84","latitude":1.5,"longitude":2}}}}})",
       R"({"meta":{"operation":"deleted"},"payload":{"id":"1","type":"relationship","label":"R",
                       "start":{"id":"1","labels":["A"]},"end":{"id":2},"before":{"properties":{}}}})"});
}

TEST_CASE("the Neo4j 5 schema is true to its decoder") {
  check_agreement(
      "neo4j-cdc-event", neo4j::change_event_decoder(), R"([null, true, {}, "CREATE", "u"])",
      {R"({"txId":1,"event":{"elementId":"4:x:1","eventType":"NODE","operation":"UPDATE","labels":["A"],
                       "state":{"before":{"labels":[]},"after":{"properties":{"a":{"type":"LI64","LI64":[1],"S":null},
                       "p":{"dimension":3,"srid":9157,"x":1,"y":2,"z":3.5},
                       "d":{"months":1,"days":2,"seconds":3,"nanoseconds":4}}}}}})",
       R"({"elementId":"5:x:1","eventType":"r","operation":"d","type":"R","start":{"elementId":"4:x:1","labels":["A"]},
                       "end":{"elementId":"4:x:2"},"state":{"before":{"properties":{}}}})"});
}
