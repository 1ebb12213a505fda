#include <catch2/catch_test_macros.hpp>

#include "connectors/bolt/config.hpp"
#include "connectors/bolt/failure.hpp"
#include "graft/plugin.hpp"
#include "tests/unit/support/harness.hpp"

using namespace graft;
using bolt::TextPairs;

namespace {

struct Reader {
  static constexpr const char* name = "reader";
  static constexpr const char* doc = "Keeps the config that it reads.";
  static Options options() { return bolt::connection_options(); }
  Reader(const Settings& settings, Host /*host*/) : config(bolt::read_config(settings)) {}
  bool test(const Record& /*record*/) { return true; }

  bolt::Config config;
};

bolt::Config read(const core::Config& settings) {
  const test::Harness harness(predicate<Reader>(), settings);
  return static_cast<Reader*>(harness.self())->config;
}

std::string refused_key(const core::Config& settings) {
  try {
    read(settings);
  } catch (const core::Refusal& refusal) {
    CHECK_FALSE(refusal.problems.front().message.contains("hunter2"));
    return refusal.problems.front().key;
  }
  return "nothing";
}

graft_status status(std::string_view code, std::string_view message = "", size_t records = 5) {
  return bolt::classify("Neo." + std::string(code), message, records).status;
}

}  // namespace

TEST_CASE("the first address gives the scheme, and all are seeds") {
  const bolt::Config config = read({{"endpoint", "NEO4J+S://one?policy=eu, two:7000, neo4j://[::1]:7001/"}});
  CHECK(config.seeds == std::vector<bolt::Address>{{"one", 7687}, {"two", 7000}, {"::1", 7001}});
  CHECK(config.seeds[2].name() == "[::1]:7001");
  CHECK(config.routing_context == TextPairs{{"policy", "eu"}});
  CHECK(config.routes);
  CHECK(read({{"endpoint", "bolt+routing://one"}}).routes);
  CHECK_FALSE(read({{"endpoint", "bolt://one"}}).routes);
}

TEST_CASE("certificates are verified unless the config says otherwise") {
  const auto checks = [](const core::Config& settings) {
    const auto tls = read(settings).tls;
    return std::array{tls.enabled, tls.verifies_authority, tls.verifies_host_name};
  };
  CHECK(checks({{"endpoint", "bolt+s://a"}}) == std::array{true, true, true});
  CHECK(checks({{"endpoint", "bolt://a"}, {"tls.enabled", "true"}}) == std::array{true, true, true});
  CHECK(checks({{"endpoint", "bolt+s://a"}, {"tls.verify", "authority"}}) == std::array{true, true, false});
  CHECK(checks({{"endpoint", "neo4j+ssc://a"}}) == std::array{true, false, false});
}

TEST_CASE("each kind of authentication has its token") {
  const auto token = [](core::Config settings) {
    settings["endpoint"] = "bolt://a";
    return read(settings).authentication;
  };
  CHECK(token({}) == TextPairs{{"scheme", "none"}});
  CHECK(token({{"username", "u"}, {"password", "p"}}) ==
        TextPairs{{"scheme", "basic"}, {"principal", "u"}, {"credentials", "p"}});
  CHECK(token({{"token", "t"}}) == TextPairs{{"scheme", "bearer"}, {"credentials", "t"}});
  CHECK(token({{"auth", "kerberos"}, {"token", "t"}}) ==
        TextPairs{{"scheme", "kerberos"}, {"principal", ""}, {"credentials", "t"}});
  CHECK(token({{"auth", "custom"}, {"auth.scheme", "s"}, {"username", "u"}, {"password", "p"}, {"realm", "r"}}) ==
        TextPairs{{"scheme", "s"}, {"principal", "u"}, {"credentials", "p"}, {"realm", "r"}});
}

TEST_CASE("a wrong connection option is named, and no password is quoted") {
  for (const char* endpoint : {"localhost:7687", "http://a", "bolt://", "bolt://a:99999", "bolt://u:hunter2@a",
                               "bolt://a/neo4j", "bolt://a,bolt+s://b", "bolt+ssc://a,bolt+s://b"}) {
    CHECK(refused_key({{"endpoint", endpoint}}) == "endpoint");
  }
  CHECK(refused_key({{"endpoint", "bolt://a"}, {"tls.ca.files", "ca.pem"}}) == "tls.ca.files");
  CHECK(refused_key({{"endpoint", "bolt://a"}, {"password", "hunter2"}}) == "username");
  CHECK(refused_key({{"endpoint", "bolt://a"}, {"auth", "bearer"}}) == "token");
}

TEST_CASE("outages are retried") {
  for (const char* code :
       {"TransientError.Transaction.DeadlockDetected", "TransientError.General.DatabaseUnavailable",
        "ClientError.Cluster.NotALeader", "ClientError.Transaction.Terminated",
        "ClientError.Transaction.LockClientStopped", "TransientError.Transaction.LockAcquisitionTimeout",
        "ClientError.Security.AuthorizationExpired"}) {
    CHECK(status(code) == GRAFT_RETRY);
  }
  CHECK(status("ClientError.Procedure.ProcedureCallFailed", "Caused by: DeadlockDetectedException") == GRAFT_RETRY);
}

TEST_CASE("a pool that others share is never one record's fault") {
  const char* code = "TransientError.General.MemoryPoolOutOfMemoryError";
  CHECK(status(code, "dbms.memory.transaction.total.max threshold reached") == GRAFT_TOO_LARGE);
  CHECK(status(code, "dbms.memory.transaction.total.max threshold reached", 1) == GRAFT_RETRY);
  CHECK(status(code, "db.memory.transaction.max threshold reached", 1) == GRAFT_TOO_LARGE);
  CHECK(status("ClientError.Transaction.TransactionTimedOutClientConfiguration") == GRAFT_TOO_LARGE);
  CHECK(status("ClientError.Transaction.TransactionTimedOut", "", 0) == GRAFT_RETRY);
}

TEST_CASE("only known faults of data are bad records") {
  CHECK(status("ClientError.Schema.ConstraintValidationFailed") == GRAFT_BAD_RECORD);
  CHECK(status("ClientError.Statement.SyntaxError", "Text cannot be parsed to a Date") == GRAFT_BAD_RECORD);
  CHECK(status("DatabaseError.Statement.ExecutionFailed", "Property value is too large to index") == GRAFT_BAD_RECORD);
  CHECK(status("ClientError.Statement.TypeError", "", 0) == GRAFT_FATAL);
  CHECK(status("DatabaseError.Statement.ExecutionFailed", "Failed to create relationship `r`") == GRAFT_BAD_RECORD);
  CHECK(status("DatabaseError.Transaction.TransactionCommitFailed") == GRAFT_TOO_LARGE);
  CHECK(status("DatabaseError.Transaction.TransactionCommitFailed", "", 1) == GRAFT_RETRY);
  for (const char* code : {"ClientError.Statement.SyntaxError", "ClientError.Statement.ParameterMissing",
                           "ClientError.Security.Unauthorized", "ClientError.Security.Forbidden",
                           "ClientError.Database.DatabaseNotFound", "ClientError.Not.InventedYet"}) {
    CHECK(status(code) == GRAFT_FATAL);
  }
}
