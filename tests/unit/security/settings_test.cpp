// The security keys of Kafka's clients and of the REST API, and the parsers that they pass through.
#include <sys/stat.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "core/base/files.hpp"
#include "core/config/client_security.hpp"
#include "core/config/jaas.hpp"
#include "core/config/properties.hpp"
#include "core/config/rest_config.hpp"
#include "core/config/validation.hpp"
#include "tests/unit/support/fuzzing.hpp"

namespace graft::core {
namespace {

using Catch::Matchers::ContainsSubstring;
using Cases = std::vector<std::pair<Config, std::string>>;

const Config tls_only{{"security.protocol", "SSL"}};
const Config scram{{"security.protocol", "SASL_SSL"},
                   {"sasl.mechanism", "SCRAM-SHA-512"},
                   {"sasl.jaas.config", R"(a.ScramLoginModule required username="ann" password="s3cret-word";)"}};
const Config oauth{
    {"security.protocol", "SASL_SSL"},
    {"sasl.mechanism", "OAUTHBEARER"},
    {"sasl.oauthbearer.token.endpoint.url", "https://login.example/token"},
    {"sasl.jaas.config", R"(a.OAuthBearerLoginModule required clientId=graft clientSecret="s3cret-word";)"}};
const Config iam{{"security.protocol", "SASL_SSL"},
                 {"sasl.mechanism", "AWS_MSK_IAM"},
                 {"bootstrap.servers", "b-1.name.id.c2.kafka.eu-west-1.amazonaws.com:9098,b-2:9098"},
                 {"sasl.jaas.config", "software.amazon.msk.auth.iam.IAMLoginModule required;"}};

Config with(const Config& base, const char* key, const std::string& value) { return overlaid(base, {{key, value}}); }

void check_stops_the_start(const Cases& cases) {
  for (const auto& [keys, words] : cases) {
    CHECK_THROWS_WITH(WorkerConfig(keys), ContainsSubstring(words) && !ContainsSubstring("s3cret"));
  }
}

// The faults of a connector's consumer overrides.
std::string faults_of(const Config& worker_keys, const Config& overrides) {
  const Registry registry;
  const WorkerConfig worker(worker_keys);
  Config connector{{"name", "n"}, {"connector.class", "GraftSink"}};
  for (const auto& [key, value] : overrides) connector["consumer.override." + key] = value;
  std::vector<Problem> problems = Validator(registry, worker).validate(connector).problems;
  std::erase_if(problems, [](const Problem& each) { return !each.key.starts_with("consumer.override."); });
  return describe(problems);
}

TEST_CASE("a login module is read as Java reads it") {
  const Login login = parse_jaas(R"(a.b.Module /* c */ Required a="x \"y\";\\\t\101" // d
                                    b = 'it"s' c=plain/word= d="" ; )");
  CHECK(login.module == "Module");
  CHECK(login.options == Config{{"a", "x \"y\";\\\tA"}, {"b", "it\"s"}, {"c", "plain/word="}, {"d", ""}});
  for (const char* text : {"", "M", "M s3cret;", "M required a=\"s3cret;", "M required a=s3cret", "M required s3cret;",
                           "M required a=;", "M required; N required;", "M required a=\"\\"}) {
    CHECK_THROWS_WITH(parse_jaas(text), ContainsSubstring("at character") && !ContainsSubstring("s3cret"));
  }
}

TEST_CASE("damaged text is read or refused", "[fuzz]") {
  const std::vector<std::pair<std::string, std::function<void(std::string_view)>>> parsers{
      {R"(a.Module /* c */ required a="x\"\101\n" // d)"
       "\n b='c' d=e;",
       parse_jaas},
      {"# c\\\n a\\ b = \\u00e9\\ud83d\\ude00 \\\r\n  é\\\\\nc:d\re", parse_properties}};
  for (const auto& [sample, parse] : parsers) {
    test::fuzz({sample}, {10'000, test::mutated}, [&](std::string_view text, Arena) {
      parse(text);
      return true;
    });
  }
}

TEST_CASE("Java's keys and librdkafka's give the same client") {
  const Config java = with(scram, "ssl.truststore.location", STORES "trust.jks");
  const Config native = read_client_security(java).native;
  CHECK(native.at("sasl.password") == "s3cret-word");
  CHECK(native.at("ssl.endpoint.identification.algorithm") == "https");
  CHECK(native == read_client_security({{"security.protocol", "sasl_ssl"},
                                        {"sasl.mechanisms", "SCRAM-SHA-512"},
                                        {"sasl.username", "ann"},
                                        {"sasl.password", "s3cret-word"},
                                        {"ssl.ca.location", STORES "authority.pem"}})
                      .native);
  const Config loose =
      read_client_security(overlaid(tls_only, {{"ssl.endpoint.identification.algorithm", ""},
                                               {"ssl.cipher.suites",
                                                "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, TLS_AES_256_GCM_SHA384,"
                                                "TLS_CHACHA20_POLY1305_SHA256,TLS_AES_128_GCM_SHA256"}}))
          .native;
  CHECK(loose.at("ssl.endpoint.identification.algorithm") == "none");
  CHECK(loose.at("ssl.cipher.suites") == "ECDHE-RSA-AES128-GCM-SHA256");
}

TEST_CASE("the options of an OAuth login reach the token endpoint and the broker") {
  const ClientSecurity security = read_client_security(
      with(oauth, "sasl.jaas.config",
           "a.OAuthBearerLoginModule required clientId=a clientSecret=b scope=c extension_pool=p extension_zone=z "
           "ssl.truststore.location=\"" STORES "trust.jks\";"));
  CHECK(security.native.at("sasl.oauthbearer.extensions") == "pool=p,zone=z");
  CHECK(security.native.at("https.ca.pem").starts_with("-----BEGIN CERTIFICATE-----"));
  CHECK(security.ignored.empty());
}

TEST_CASE("MSK's region is that of its brokers") {
  CHECK(read_client_security(iam).iam->region == "eu-west-1");
  const Config serverless =
      with(iam, "bootstrap.servers", "boot-a.c1.kafka-serverless.cn-north-1.amazonaws.com.cn:9098");
  const ClientSecurity security = read_client_security(
      with(serverless, "sasl.jaas.config", R"(IAMLoginModule required awsRoleArn="arn:a" awsDebugCreds=true;)"));
  CHECK(security.iam->region == "cn-north-1");
  CHECK(security.iam->identity.role == "arn:a");
  CHECK(security.ignored == std::vector<std::string>{"awsDebugCreds in sasl.jaas.config"});
}

TEST_CASE("a security key without effect is reported") {
  CHECK_THAT(WorkerConfig(with(scram, "security.protocol", "SSL")).warnings.at(0),
             ContainsSubstring("sasl.jaas.config (see security.protocol)"));
  CHECK_THAT(WorkerConfig(with(scram, "consumer.ssl.protocol", "TLSv1.3")).warnings.at(0),
             ContainsSubstring("ssl.protocol"));
  CHECK(WorkerConfig(scram).warnings.empty());
}

TEST_CASE("a security key that cannot be honoured stops the start, or fails a connector's validation") {
  unsetenv("AWS_REGION");
  unsetenv("AWS_DEFAULT_REGION");
  const Cases cases{{{{"security.protocol", "TLS"}}, "expected PLAINTEXT"},
                    {with(tls_only, "ssl.truststore.locaton", "a"), "Did you mean \"ssl.truststore.location\""},
                    {with(tls_only, "ssl.truststore.location", STORES "trust.p12"), "trust.p12 is missing"},
                    {with(tls_only, "ssl.key.location", STORES "absent"), "ssl.key.location\": cannot open"},
                    {with(tls_only, "ssl.crl.location", STORES "absent"), "there is no file"},
                    {with(tls_only, "ssl.provider", "Conscrypt"), "Java code"},
                    {with(tls_only, "ssl.trustmanager.algorithm", "Spiffe"), "Java code"},
                    {with(tls_only, "ssl.enabled.protocols", "TLSv1.1"), "expected TLSv1.2"},
                    {with(tls_only, "ssl.cipher.suites", "TLS_AES_256_GCM_SHA384"), "cannot be turned off"},
                    {with(tls_only, "ssl.cipher.suites", "NOTHING"), "no cipher suite"},
                    {with(scram, "sasl.mechanism", ""), "expected PLAIN"},
                    {with(scram, "sasl.mechanism", "GSSAPI"), "Kerberos takes no login module"},
                    {with(scram, "sasl.password", "other"), "keep one of them"},
                    {with(scram, "sasl.jaas.config", "ScramLoginModule required password=s3cret;"), "needs a username"},
                    {with(scram, "sasl.jaas.config", "ScramLoginModule required tokenauth=true;"), "delegation tokens"},
                    {with(scram, "sasl.jaas.config", "OwnModule required password=s3cret;"), "needs ScramLoginModule"},
                    {with(scram, "sasl.jaas.config", "s3cret"), "at character"},
                    {with(scram, "sasl.client.callback.handler.class", "a.Handler"), "Java code"},
                    {with(oauth, "sasl.login.callback.handler.class", "a.Handler"), "Java code"},
                    {with(oauth, "sasl.oauthbearer.token.endpoint.url", "file:///token"), "https://"},
                    {with(oauth, "sasl.jaas.config", "OAuthBearerLoginModule required;"), "needs a clientId"},
                    {with(iam, "security.protocol", "SASL_PLAINTEXT"), "needs SASL_SSL"},
                    {with(iam, "bootstrap.servers", "broker:9098"), "AWS_REGION"}};
  check_stops_the_start(cases);
  for (const auto& [keys, words] : cases) {
    CHECK_THAT(faults_of({}, keys), ContainsSubstring(words) && !ContainsSubstring("s3cret"));
  }
  check_stops_the_start({{{{"producer.security.protocol", "TLS"}}, "\"producer.security.protocol\""}});
}

TEST_CASE("a connector's overrides cannot run code or reach the worker's files") {
  for (const char* key :
       {"plugin.library.paths", "sasl.kerberos.kinit.cmd", "sasl.kerberos.principal", "sasl.kerberos.keytab",
        "ssl.engine.location", "ssl.engine.id", "ssl.providers", "test.mock.num.brokers", "offset.store.path",
        "topic.offset.store.path", "sasl.oauthbearer.assertion.file", "sasl.oauthbearer.assertion.private.key.file",
        "sasl.oauthbearer.metadata.authentication.type"}) {
    CHECK_THAT(faults_of({}, {{key, "x"}}), ContainsSubstring("only the worker's file"));
  }
  CHECK_THAT(faults_of({}, {{std::string("bootstrap.servers") + '\0', "x"}}), ContainsSubstring("NUL"));
  CHECK(faults_of({}, scram).empty());
}

TEST_CASE("the worker's Kafka password goes only to the worker's addresses") {
  CHECK_THAT(faults_of(scram, {{"bootstrap.servers", "other:1"}}), ContainsSubstring("another address"));
  CHECK_THAT(faults_of(scram, {{"metadata.broker.list", "other:1"}}), ContainsSubstring("another address"));
  CHECK_THAT(faults_of(oauth, {{"sasl.oauthbearer.token.endpoint.url", "http://other"}}),
             ContainsSubstring("another address"));
  CHECK(faults_of(scram, with(scram, "bootstrap.servers", "other:1")).empty());
  CHECK(faults_of(scram, with(tls_only, "bootstrap.servers", "other:1")).empty());
}

TEST_CASE("a password inside a login module is taken out of messages") {
  const Registry registry;
  CHECK(Secrets(registry, {}).redactor(oauth).redact("graft sent s3cret-word") == "graft sent [hidden]");
}

TEST_CASE("a protection of the REST API that cannot be given stops the start") {
  const Config https{{"listeners", "https://127.0.0.1:0"},
                     {"listeners.https.ssl.keystore.location", STORES "client.p12"},
                     {"listeners.https.ssl.keystore.password", "store-secret"}};
  check_stops_the_start({{{{"listeners", "https://127.0.0.1:0"}}, "needs a key"},
                         {with(https, "listeners", "http://127.0.0.1:0"), "no listener is https"},
                         {with(https, "listeners.https.ssl.keystore.password", "s3cret"),
                          "listeners.https.ssl.keystore.password\": the password"},
                         {with(https, "listeners.https.ssl.client.auth", "required"), "needs a trust store"},
                         {with(https, "listeners.https.ssl.client.aut", "required"), "Did you mean"},
                         {{{"rest.auth.token", " "}}, "it is empty"},
                         {{{"rest.auth.username", "ann"}}, "rest.auth.password"},
                         {{{"rest.auth.password", "s3cret"}}, "rest.auth.username"},
                         {{{"rest.auth.users.file", STORES "absent"}}, "No such file"},
                         {{{"rest.auth.users.file", "/dev/null"}}, "user=password"},
                         {{{"rest.extension.classes", "a.Guard"}}, "cannot run here"},
                         {{{"rest.extension.classes",
                            "org.apache.kafka.connect.rest.basic.auth.extension.BasicAuthSecurityRestExtension"}},
                          "rest.auth.users.file"},
                         {{{"admin.listeners", ""}}, "same authentication"}});
  const WorkerConfig shared(overlaid(under(https, "listeners.https."), {{"listeners", "https://127.0.0.1:0"}}));
  CHECK(shared.rest->pems.key == WorkerConfig(https).rest->pems.key);
}

TEST_CASE("providers keep to their limits") {
  namespace fs = std::filesystem;
  const std::string root = STORES "providers";
  fs::remove_all(root);
  for (const char* folder : {"/in", "/inner"}) fs::create_directories(root + folder);
  for (const char* file : {"/in/a", "/inner/a"}) replace_file(root + file, "key=value\n");
  fs::create_symlink(root + "/inner/a", root + "/in/out");
  fs::create_symlink("a", root + "/in/link");
  mkfifo((root + "/in/pipe").c_str(), S_IRWXU);
  setenv("FOR_GRAFT", "value", 1);
  const std::string package = "org.apache.kafka.common.config.provider.";
  const WorkerConfig worker({{"config.providers", "d,f,e"},
                             {"config.providers.d.class", package + "DirectoryConfigProvider"},
                             {"config.providers.d.param.allowed.paths", root + "/in"},
                             {"config.providers.f.class", package + "FileConfigProvider"},
                             {"config.providers.f.param.allowed.paths", root + "/in/"},
                             {"config.providers.e.class", package + "EnvVarConfigProvider"},
                             {"config.providers.e.param.allowlist.pattern", ".*_GRAFT"}});
  const auto resolve = [&](const std::string& reference) {
    const Resolved resolved = worker.providers.resolve({{"a", "${" + reference + "}"}});
    return resolved.problems.empty() ? resolved.config.at("a") : resolved.problems[0].message;
  };
  CHECK(resolve("d:" + root + "/in:link") == "key=value\n");
  CHECK(resolve("f:" + root + "/in/a:key") == "value");
  CHECK(resolve("e:FOR_GRAFT") == "value");
  for (const auto& [reference, words] : Config{{"d:" + root + "/in:out", "outside"},
                                               {"d:" + root + "/inner:a", "outside"},
                                               {"d:" + root + "/in:../inner/a", "without a /"},
                                               {"d:" + root + "/in:pipe", "not a regular file"},
                                               {"f:" + root + "/in/../inner/a:key", "outside"},
                                               {"f:" + root + "/in/out:key", "outside"},
                                               {"e:HOME", "does not admit"},
                                               {std::string("e:HOME") + '\0' + "_GRAFT", "NUL"}}) {
    CHECK_THAT(resolve(reference), ContainsSubstring(words));
  }
  check_stops_the_start({{{{"config.providers.file.param.allowed.paths", root}}, "limits nothing"}});
}

}  // namespace
}  // namespace graft::core
