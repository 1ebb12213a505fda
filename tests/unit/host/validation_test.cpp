#include "core/config/validation.hpp"

#include <catch2/catch_test_macros.hpp>

#include "tests/unit/host/simulation/plugins.hpp"
#include "tests/unit/host/simulation/world.hpp"

namespace graft::core {
namespace {

const Validator& validator() {
  static const WorkerConfig worker(test::text_converters());
  static const Validator instance(test::test_plugins(), worker);
  return instance;
}

const Config native{{"name", "n"}, {"connector.class", "GraftSink"}, {"topics", "a,b.c"}, {"sink", "ledger"}};
const Config preset{{"name", "n"}, {"connector.class", "Ledger"}, {"topics", "a"}, {"ledger.place", "there"}};

Config problems(const Config& base, const Config& more) {
  Config by_key;
  for (const auto& [key, message] : validator().validate(overlaid(base, more)).problems) by_key[key] += message;
  return by_key;
}

ConnectorPlan plan(const Config& base, const Config& more) {
  Validation validation = validator().validate(overlaid(base, more));
  REQUIRE(describe(validation.problems) == "");
  return std::move(validation.plan);
}

SinkPlan sink_plan(const Config& base, const Config& more) { return std::get<SinkPlan>(plan(base, more).flow); }

}  // namespace

TEST_CASE("every fault is reported at once, under its key") {
  const Config found = problems(native, {{"tasks.max", "many"},
                                         {"errors.tolerance", "al"},
                                         {"errors.log.enabled", "true"},
                                         {"sink.colour", "red"},
                                         {"decoder", "numbered"},
                                         {"decoder.label", "?"},
                                         {"transforms", "t"},
                                         {"transforms.t.type", "prun"},
                                         {"errors.deadletterqueue.topic.name", "a"}});
  CHECK(found.size() == 7);
  CHECK(found.at("tasks.max").contains("whole number"));
  CHECK(found.at("errors.tolerance").contains("Did you mean \"all\""));
  CHECK(found.at("errors.log.enabled").contains("Did you mean \"errors.log.enable\""));
  CHECK(found.at("sink.colour").contains("Unknown"));
  CHECK(found.at("decoder.label").contains("no label"));
  CHECK(found.at("transforms.t.type").contains("Did you mean \"prune\""));
  CHECK(found.at("errors.deadletterqueue.topic.name").contains("its own dead letters"));
}

TEST_CASE("values are read as people type them") {
  const ConnectorPlan read =
      plan(native, {{"errors.tolerance", " ALL "}, {"errors.retry.timeout", "1m 30s"}, {"tasks.max", ""}});
  CHECK(read.errors.tolerates);
  CHECK(read.errors.retry_timeout == Millis(90'000));
  CHECK(read.tasks == 1);
}

TEST_CASE("a topic overrides keys, and its name may hold dots") {
  const SinkPlan read = sink_plan(
      native,
      {{"decoder", "numbered"}, {"decoder.label", "A"}, {"topic.b.c.decoder", "none"}, {"topic.b.c.sink.page", "7"}});
  CHECK(read.topics.at("").decoder);
  CHECK_FALSE(read.topics.at("b.c").decoder);
  REQUIRE(read.sinks.size() == 1);
  CHECK(Values(read.sinks[0].settings).text("topic.b.c.page") == "7");
  CHECK(Values(read.sinks[0].settings).text("timeout") == "30000");

  CHECK(sink_plan(native, {{"topic.a.sink.place", "elsewhere"}}).sinks.size() == 2);
  CHECK(problems(native, {{"topic.a.decodr", "numbered"}}).at("topic.a.decodr").contains("\"topic.a.decoder\""));
  CHECK(problems(native, {{"topic.b.d.sink.page", "7"}}).at("topic.b.d.sink.page").contains("Did you mean \"b.c\""));
}

TEST_CASE("source order takes one task, unless the user says otherwise") {
  const Config ordered = overlaid(native, {{"decoder", "numbered"}, {"decoder.label", "A"}, {"tasks.max", "4"}});
  CHECK(plan(ordered, {}).tasks == 1);
  CHECK(plan(ordered, {{"ordering", "partition"}}).tasks == 4);
}

TEST_CASE("a preset's errors name the user's keys, and stale keys are only noticed") {
  CHECK(problems(preset, {{"ledger.wait", "soon"}}).at("ledger.wait").contains("duration"));
  CHECK(problems(preset, {{"ledger.topic.pag.a", "1"}}).at("ledger.topic.pag.a").contains("\"ledger.topic.page.a\""));
  CHECK(problems(preset, {{"ledger.place", ""}}).size() == 1);
  CHECK(plan(preset, {{"ledger.ancient.option", "1"}}).notices.at(0).contains("ledger.ancient.option"));
}

TEST_CASE("a connector cannot make Kafka's client run code") {
  CHECK(problems(native, {{"consumer.override.plugin.library.paths", "x"}}).size() == 1);
  CHECK(problems(native, {{"producer.override.sasl.kerberos.kinit.cmd", "x"}}).size() == 1);
}

TEST_CASE("what a provider gave stays out of messages") {
  setenv("GRAFT_TEST_SECRET", "s3cret-word", 1);
  const std::string message = problems(native, {{"tasks.max", "${env:GRAFT_TEST_SECRET}"}}).at("tasks.max");
  CHECK(message.contains(mask));
  CHECK_FALSE(message.contains("s3cret"));
}

TEST_CASE("secrets are masked, and come back only to the same address") {
  const Secrets& secrets = validator().secrets();
  const Config stored{{"topic.a.sink.pin", "1234"},
                      {"x.Password", "p"},
                      {"y.password", "${env:HOME}"},
                      {"sink.place", "bolt://ann:p@ss@db:1,bolt://db:2"}};
  const Config shown = secrets.masked(stored);
  CHECK(shown == Config{{"topic.a.sink.pin", "[hidden]"},
                        {"x.Password", "[hidden]"},
                        {"y.password", "${env:HOME}"},
                        {"sink.place", "bolt://[hidden]@db:1,bolt://db:2"}});

  Config same = overlaid(shown, {{"tasks.max", "2"}});
  CHECK(secrets.unmask(same, stored).empty());
  CHECK(same == overlaid(stored, {{"tasks.max", "2"}}));

  for (const char* key : {"sink.place", "topic.z.sink.place", "consumer.override.bootstrap.servers"}) {
    Config moved = overlaid(shown, {{key, "bolt://[hidden]@elsewhere"}});
    CHECK(secrets.unmask(moved, stored).size() >= 3);
    CHECK(moved.at("x.Password") == mask);
  }
  Config renamed = overlaid(shown, {{"z.password", "[hidden]"}});
  CHECK(secrets.unmask(renamed, stored).size() == 1);
}

TEST_CASE("secrets are found wherever an address holds them") {
  const Secrets& secrets = validator().secrets();
  for (const auto& [key, typed, shown] : std::vector<std::array<std::string, 3>>{
           {"a.url", "http://a/?b=1&api_key=s3cret-word,http://c?sig=x",
            "http://a/?b=1&api_key=[hidden],http://c?sig=[hidden]"},
           {"a.url", "http://ann:my s3cret-word@a?token=${env:T}", "http://[hidden]@a?token=${env:T}"},
           {"a.url", "http://ann:s3cret%2Dword@a", "http://[hidden]@a"},
           {"a.url", "http://a?user=ann@b&password=s3cret-word", "http://[hidden]"},
           {"proxy.host", "ann:s3cret-word@proxy", "[hidden]@proxy"},
           {"note", "LOAD CSV FROM 'http://a?token=s3cret-word' AS a", "LOAD CSV FROM 'http://a?token=[hidden]' AS a"},
           {"a.api_key", "s3cret-word", "[hidden]"},
           {"a.user.info", "ann:s3cret-word", "[hidden]"}}) {
    const Config stored{{key, typed}};
    Config sent = secrets.masked(stored);
    CHECK(sent.at(key) == shown);
    CHECK_FALSE(secrets.redactor(stored).redact("not my s3cret-word").contains("s3cret"));
    CHECK(secrets.unmask(sent, stored).empty());
    CHECK(sent == stored);
  }
}

TEST_CASE("a new address cannot hide in what a mask would cover") {
  const Config stored{{"a.url", "http://ann:p@a"}, {"a.password", "p"}};
  Config sent{{"a.url", "http://elsewhere/@a"}, {"a.password", "[hidden]"}};
  CHECK(validator().secrets().unmask(sent, stored).size() == 1);
}

TEST_CASE("a library of another ABI is refused, with both versions") {
  Registry registry;
  try {
    registry.add({sizeof(graft_library), GRAFT_ABI_MAJOR, GRAFT_ABI_MINOR + 1, nullptr, 0});
    FAIL("it was loaded");
  } catch (const std::invalid_argument& error) {
    CHECK(std::string(error.what()).contains("ABI 1.1, and this worker has 1.0"));
  }
}

}  // namespace graft::core
