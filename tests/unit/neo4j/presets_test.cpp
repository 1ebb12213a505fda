#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "connectors/neo4j/presets/sink_presets.hpp"
#include "graft/plugin.hpp"
#include "tests/unit/support/harness.hpp"

using namespace graft;
using Catch::Matchers::ContainsSubstring;
using core::Config;

namespace {

const Config one_topic{{"topics", "t"}};

Config legacy(Config own, const Config& common = one_topic) {
  own.emplace("neo4j.topic.cypher.t", "CREATE ()");
  return test::translate(preset<neo4j::LegacySink>(), own, common);
}

Config current(Config own, const Config& common = one_topic) {
  own.insert({{"neo4j.cypher.topic.t", "CREATE ()"}, {"neo4j.uri", "neo4j://a"}});
  return test::translate(preset<neo4j::CurrentSink>(), own, common);
}

// An empty value stands for a key that is not set.
void check_has(Config native, const Config& expected) {
  for (const auto& [key, value] : expected) {
    CAPTURE(key);
    CHECK(native[key] == value);
  }
}

}  // namespace

TEST_CASE("defaults leave Graft's batch size alone") {
  check_has(legacy({{"neo4j.retry.max.attemps", "3"}, {"neo4j.batch.parallelize", "true"}}),
            {{"sink", "neo4j"},
             {"sink.endpoint", "bolt://localhost:7687"},
             {"sink.auth", "NONE"},
             {"topic.t.sink.template", "CREATE ()"},
             {"batch.max.records", ""},
             {"sink.tombstones", ""}});
  check_has(current({{"neo4j.batch.size", "7"}}), {{"batch.max.records", ""}, {"sink.tombstones", "run"}});
  check_has(legacy({{"neo4j.batch.size", "7"}, {"neo4j.batch.timeout.msec", "5"}}),
            {{"batch.max.records", "7"}, {"sink.transaction.timeout", "5"}});
  check_has(current({{"neo4j.batch-size", "7"}, {"neo4j.batch-timeout", "1m30s"}}),
            {{"batch.max.records", "7"}, {"sink.transaction.timeout", "90000"}});
}

TEST_CASE("only the chosen authentication's keys are passed on") {
  Config keys{{"neo4j.authentication.basic.username", "u"}, {"neo4j.authentication.basic.password", "p"},
              {"neo4j.authentication.bearer.token", "b"},   {"neo4j.authentication.kerberos.ticket", "k"},
              {"neo4j.authentication.custom.scheme", "s"},  {"neo4j.authentication.custom.credentials", "c"}};
  check_has(current(keys),
            {{"sink.auth", "BASIC"}, {"sink.username", "u"}, {"sink.password", "p"}, {"sink.token", ""}});
  keys["neo4j.authentication.type"] = "bearer";
  check_has(current(keys), {{"sink.token", "b"}, {"sink.password", ""}});
  keys["neo4j.authentication.type"] = "KERBEROS";
  check_has(current(keys), {{"sink.token", "k"}});
  keys["neo4j.authentication.type"] = "CUSTOM";
  check_has(current(keys), {{"sink.auth.scheme", "s"}, {"sink.password", "c"}});
}

TEST_CASE("verification is weakened only by an explicit key, and never under +s") {
  Config keys{{"neo4j.encryption.enabled", "true"}};
  check_has(legacy(keys), {{"sink.tls.enabled", "true"}, {"sink.tls.verify", ""}});
  keys["neo4j.encryption.ca.certificate.path"] = "ca.pem";
  check_has(legacy(keys), {{"sink.tls.ca.files", "ca.pem"}});
  keys["neo4j.encryption.trust.strategy"] = "TRUST_ALL_CERTIFICATES";
  check_has(legacy(keys), {{"sink.tls.verify", "none"}, {"sink.tls.ca.files", ""}});
  keys["neo4j.server.uri"] = "neo4j+s://a";
  check_has(legacy(keys), {{"sink.tls.verify", ""}});

  keys = {{"neo4j.security.encrypted", "true"}, {"neo4j.security.hostname-verification-enabled", "false"}};
  check_has(current(keys), {{"sink.tls.verify", "authority"}});
  keys["neo4j.security.trust-strategy"] = "TRUST_CUSTOM_CA_SIGNED_CERTIFICATES";
  CHECK_THROWS_WITH(current(keys), ContainsSubstring("neo4j.security.cert-files"));
}

TEST_CASE("each generation keeps its meaning") {
  const Config topics{{"topics", "t,a.b,c,d,e"}};
  check_has(legacy({{"neo4j.topic.cud", "a.b; c"},
                    {"neo4j.topic.cdc.sourceId", "d"},
                    {"neo4j.topic.cdc.sourceId.idName", "was"},
                    {"neo4j.topic.pattern.node.e", "A{!a}"}},
                   topics),
            {{"topic.a.b.decoder", "cud"},
             {"topic.c.decoder.detach", "true"},
             {"topic.d.decoder.strategy", "source-id"},
             {"sink.source.id.property", "was"},
             {"topic.e.decoder.pattern", "A{!a}"},
             {"topic.e.decoder.node.properties", "replace"},
             {"topic.e.decoder.json.in.text", "required"}});
  check_has(current({{"neo4j.cud.topics", "a.b,c"},
                     {"neo4j.cdc.schema.topics", "d"},
                     {"neo4j.pattern.node.topic.e", "A{!a}"},
                     {"neo4j.pattern.node.merge-properties", "true"},
                     {"neo4j.cypher.bind-key-as", "k"}},
                    topics),
            {{"topic.c.decoder.detach", ""},
             {"topic.d.decoder.ends", "match"},
             {"topic.e.decoder.node.properties", "merge"},
             {"sink.bind.key", "k"},
             {"sink.decimals", "text"}});
}

TEST_CASE("ends keep their properties unless the merge option is false") {
  const Config pattern{{"neo4j.cypher.topic.t", ""}, {"neo4j.pattern.topic.t", "A{!a} R B{!b}"}};
  check_has(current(pattern), {{"topic.t.decoder.end.properties", "merge"}});
  Config erasing = pattern;
  erasing["neo4j.pattern.merge-node-properties"] = "false";
  check_has(current(erasing), {{"topic.t.decoder.end.properties", "replace"}});
}

TEST_CASE("every listed topic needs exactly one strategy") {
  CHECK_THROWS_WITH(legacy({}, {{"topics", "t,u"}}), ContainsSubstring("set neo4j.topic.cypher.u"));
  CHECK_THROWS_WITH(current({{"neo4j.cud.topics", "t"}}), ContainsSubstring("neo4j.cypher.topic.t: keep one"));
  CHECK_THROWS_WITH(current({{"neo4j.cypher.topic.t", ""}}, {{"topics.regex", "t.*"}}),
                    ContainsSubstring("no strategy"));
  check_has(current({{"neo4j.cud.topics", "stale"}}), {{"topic.stale.decoder", ""}});
}

TEST_CASE("with a pattern of topics or a transform, any topic may have a strategy") {
  check_has(current({}, {{"topics.regex", "t.*"}}), {{"topic.t.sink.template", "CREATE ()"}});
  check_has(legacy({}, {{"topics", "raw"}, {"transforms", "route"}}), {{"topic.t.sink.template", "CREATE ()"}});
}

TEST_CASE("the offset label of Neo4j's connector is checked, so it needs stored positions") {
  const Config label{{"neo4j.eos-offset-label", "Offset"}};
  check_has(current(label), {{"sink.previous.offset.label", "Offset"}});
  CHECK_THROWS_WITH(current(label, {{"topics", "t"}, {"delivery.guarantee", "at_least_once"}}),
                    ContainsSubstring("each record once"));
}
