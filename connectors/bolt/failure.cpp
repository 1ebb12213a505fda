#include "failure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace graft::bolt {
namespace {

struct Rule {
  std::string_view code;    // a part of it
  std::string_view phrase;  // a part of the message; empty for any
  Verdict verdict;
  bool spares_record = false;  // too large, but a record alone is not to blame and waits
};

constexpr std::string_view leader_advice = "In a cluster, connect with neo4j:// so that writes find the leader";

// The first rule that fits counts.
constexpr auto rules = std::to_array<Rule>({
    {".MemoryPoolOutOfMemoryError", "db.memory.transaction.max ", {GRAFT_TOO_LARGE}},
    {".MemoryPoolOutOfMemoryError", "dbms.memory.transaction.max_size", {GRAFT_TOO_LARGE}},
    {".TransactionOutOfMemoryError", "", {GRAFT_TOO_LARGE}},
    {".TransactionMemoryLimit", "", {GRAFT_TOO_LARGE}},
    {"OutOfMemoryError", "", {GRAFT_TOO_LARGE, "The server is short of memory"}, true},
    {".StackOverFlowError", "", {GRAFT_TOO_LARGE}},
    {".TransactionTimedOut", "", {GRAFT_TOO_LARGE}},

    {".Cluster.NotALeader", "", {GRAFT_RETRY, leader_advice}},
    {".ForbiddenOnReadOnlyDatabase", "", {GRAFT_RETRY, leader_advice}},
    {".WriteOnReadOnlyAccessDatabase", "", {GRAFT_RETRY}},
    {".Transaction.Terminated", "", {GRAFT_RETRY}},
    {".Transaction.LockClientStopped", "", {GRAFT_RETRY}},
    {".Transaction.LockAcquisitionTimeout", "", {GRAFT_RETRY}},
    {".Transaction.TransactionMarkedAsFailed", "", {GRAFT_RETRY}},
    {".Transaction.TransactionNotFound", "", {GRAFT_RETRY}},
    {".Security.AuthorizationExpired", "", {GRAFT_RETRY}},
    {".Security.AuthenticationRateLimit", "", {GRAFT_RETRY}},
    {"Neo.TransientError.", "", {GRAFT_RETRY}},

    {".Security.Unauthorized", "", {GRAFT_FATAL, "Check the connector's user name and password, or its token"}},
    {".Security.CredentialsExpired", "", {GRAFT_FATAL, "Change the user's password in Neo4j, then in the connector"}},
    {".Security.TokenExpired", "", {GRAFT_FATAL, "Give the connector a new token"}},
    {".Security.Forbidden", "", {GRAFT_FATAL, "Grant the connector's user this privilege"}},
    {".Database.DatabaseNotFound", "", {GRAFT_FATAL, "Create the database, or correct its name in the connector"}},
    {".ChangeDataCapture.Disabled", "", {GRAFT_FATAL, "Turn it on with ALTER DATABASE … SET OPTION txLogEnrichment"}},
    {".ChangeDataCapture.ScanFailure",
     "",
     {GRAFT_FATAL,
      "The log may have been pruned past the connector's offset: copy the graph anew, and start from a later change"}},
    {".ChangeDataCapture.InvalidIdentifier",
     "",
     {GRAFT_FATAL,
      "The connector's offset is of another database, or from before a restore: start from a change of this one"}},
    {".ChangeDataCapture.FutureIdentifier", "", {GRAFT_RETRY, "This server has yet to reach the connector's offset"}},

    // The server files some faults of data under the codes of others.
    {".Statement.SyntaxError", "Text cannot be parsed to a", {GRAFT_BAD_RECORD}},
    {".Request.Invalid", "\"params\"", {GRAFT_BAD_RECORD}},
    {"Neo.", "too large to index", {GRAFT_BAD_RECORD}},
    {".Statement.ExecutionFailed", "negative start index", {GRAFT_BAD_RECORD}},
    {"Neo.DatabaseError.", "Failed to create relationship", {GRAFT_BAD_RECORD}},
    {".Statement.SyntaxError", "", {GRAFT_FATAL, "Correct the statement"}},
    {".Statement.TypeError", "", {GRAFT_BAD_RECORD}},
    {".Statement.SemanticError", "", {GRAFT_BAD_RECORD}},
    {".Statement.ArgumentError", "", {GRAFT_BAD_RECORD}},
    {".Statement.ArithmeticError", "", {GRAFT_BAD_RECORD}},
    {".Statement.ConstraintVerificationFailed", "", {GRAFT_BAD_RECORD}},
    {".Statement.EntityNotFound", "", {GRAFT_BAD_RECORD}},
    {".Schema.ConstraintValidationFailed", "", {GRAFT_BAD_RECORD}},
    {".Schema.ConstraintViolation", "", {GRAFT_BAD_RECORD}},
    {".Schema.TokenNameError", "", {GRAFT_BAD_RECORD}},
    {".Schema.TokenLengthError", "", {GRAFT_BAD_RECORD}},
    {".Procedure.TypeError", "", {GRAFT_BAD_RECORD}},

    // A procedure wraps whatever went wrong inside it.
    {".ProcedureCallFailed", "DeadlockDetected", {GRAFT_RETRY}},
    {".ProcedureCallFailed", "TransactionTerminatedException", {GRAFT_RETRY}},
    {".ProcedureCallFailed", "LockClientStopped", {GRAFT_RETRY}},
    {".ProcedureCallFailed", "LockAcquisitionTimeout", {GRAFT_RETRY}},
    {".ProcedureCallFailed", "DatabaseShutdownException", {GRAFT_RETRY}},
    {".ProcedureCallFailed", "java.net.ConnectException", {GRAFT_RETRY}},
    {".ProcedureCallFailed", "java.net.Socket", {GRAFT_RETRY}},
    {".ProcedureCallFailed", "MemoryLimitExceeded", {GRAFT_TOO_LARGE}, true},
    {".ProcedureCallFailed", "AuthorizationViolation", {GRAFT_FATAL, "Grant the connector's user this privilege"}},
    {".ProcedureCallFailed", "", {GRAFT_BAD_RECORD}},

    // The server may be stopping or out of disk. It may also have tripped over records that come in one transaction,
    // as 4.4 does over a new node that is deleted while it has relationships, so they are parted before waiting.
    {"Neo.DatabaseError.", "", {GRAFT_TOO_LARGE, "The server's debug.log has the cause"}, true},
});

// A message may quote a record, which can be long and hold any byte.
std::string shortened(std::string_view message) {
  size_t size = std::min(message.size(), size_t{2000});
  while (size < message.size() && (message[size] & 0xC0) == 0x80) ++size;
  std::string shown = std::string(message.substr(0, size)) + (size < message.size() ? "…" : "");
  std::ranges::replace(shown, '\0', '?');
  return shown;
}

Error described(std::string_view code, std::string_view message, size_t records) {
  const auto [status, advice] = classify(code, message, records);
  return {status, fmt::format("{} ({}){}{}", shortened(message), code, advice.empty() ? "" : ". ", advice)};
}

}  // namespace

Verdict classify(std::string_view code, std::string_view message, size_t records) {
  const auto* rule = std::ranges::find_if(
      rules, [&](const Rule& each) { return code.contains(each.code) && message.contains(each.phrase); });
  if (rule == rules.end()) return {GRAFT_FATAL};
  Verdict verdict = rule->verdict;
  if (verdict.status == GRAFT_TOO_LARGE && records <= (rule->spares_record ? 1 : 0)) verdict.status = GRAFT_RETRY;
  if (verdict.status == GRAFT_BAD_RECORD && records == 0) verdict.status = GRAFT_FATAL;
  return verdict;
}

Failure::Failure(std::string code, std::string_view message, size_t records, size_t statement)
    : Error(described(code, message, records)),
      code_(std::move(code)),
      message_(shortened(message)),
      statement_(statement) {}

}  // namespace graft::bolt
