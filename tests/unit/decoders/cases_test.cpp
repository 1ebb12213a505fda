// The cases of tests/cases that use a decoder, through the presets and into the graph in memory.
#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>

#include "connectors/neo4j/presets/sink_presets.hpp"
#include "copy.hpp"
#include "core/base/files.hpp"
#include "graft/plugin.hpp"

using namespace graft;
using namespace graft::test;

namespace {

const std::map<std::string_view, std::string_view> setups_as_cud{
    {"CREATE (:Plant {tag: 1, kind: 'pear'}), (:Bed {no: 1, soil: 'clay'})",
     R"([{"type":"node","op":"create","labels":["Plant"],"properties":{"tag":1,"kind":"pear"}},
         {"type":"node","op":"create","labels":["Bed"],"properties":{"no":1,"soil":"clay"}}])"},
    {"CREATE (:Plant {tag: 1, local: true})",
     R"({"type":"node","op":"create","labels":["Plant"],"properties":{"tag":1,"local":true}})"},
    {"CREATE (:SourceEvent {sourceId: '1', local: true})",
     R"({"type":"node","op":"create","labels":["SourceEvent"],"properties":{"sourceId":"1","local":true}})"},
    {"CREATE (:Tree {tag: 1, other: true})",
     R"({"type":"node","op":"create","labels":["Tree"],"properties":{"tag":1,"other":true}})"},
};

core::Config native_config(const Value& config) {
  const bool is_legacy = view(get(config, "connector.class")) == neo4j::LegacySink::name;
  core::Config own{{is_legacy ? "neo4j.server.uri" : "neo4j.uri", "bolt://localhost"},
                   {"neo4j.authentication.type", "NONE"}};
  for (const auto& [key, value] : members(config)) {
    if (view(key).starts_with("neo4j.")) own.emplace(view(key), view(value));
  }
  return translate(is_legacy ? preset<neo4j::LegacySink>() : preset<neo4j::CurrentSink>(), own, {{"topics", "TOPIC"}});
}

void run(const Value& example, const graft_plugin* decoder, const core::Config& options) {
  Copy copy(decoder, options);
  for (const Value& setup : items(get(example, "setup"))) copy.given(setups_as_cud.at(view(setup)));
  std::vector<Value> bad;
  for (int64_t offset = 0; const Value& record : items(get(example, "records"))) {
    try {
      const auto part = [&](std::string_view name) { return copy.json(to_json(get(record, name))); };
      copy.apply(Record{text("TOPIC"), 0, 0, offset, 0, part("key"), part("value"), part("headers")});
    } catch (const Error&) {
      bad.push_back(make_int(offset));
    }
    ++offset;
  }
  Lines expected;
  for (const Value& line : items(get(example, "graph"))) expected.emplace_back(view(line));
  CHECK(copy.graph() == expected);
  CHECK(to_json(make_list(bad)) == to_json(get(example, "bad")));
}

}  // namespace

TEST_CASE("each case gives its graph and its bad records") {
  constexpr std::string_view prefix = "topic.TOPIC.decoder.";
  const std::array decoders{neo4j::cud_decoder(), neo4j::pattern_decoder(), neo4j::change_event_decoder()};
  ArenaStorage storage;
  for (const auto* file : {"cud", "pattern", "cdc", "reports"}) {
    const std::string json = core::read_file(fmt::format("{}/tests/cases/{}.json", GRAFT_SOURCE_DIR, file));
    size_t count = 0;
    const Value examples = try_parse_json(json, storage.arena(), JsonNumbers::as_written).value();
    for (const Value& example : items(examples)) {
      CAPTURE(view(get(example, "name")));
      const core::Config native = native_config(get(example, "config"));
      if (!native.contains("topic.TOPIC.decoder")) continue;
      core::Config options;
      for (const auto& [key, value] : native) {
        if (key.starts_with(prefix)) options.emplace(key.substr(prefix.size()), value);
      }
      for (const graft_plugin* decoder : decoders) {
        if (native.at("topic.TOPIC.decoder") != decoder->name) continue;
        run(example, decoder, options);
        ++count;
      }
    }
    CHECK(count > 10);
  }
}
