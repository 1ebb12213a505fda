#include "refusals.hpp"

#include <fmt/format.h>

#include "plugins/support/json.hpp"

namespace graft::neptune {
namespace {

enum class Kind : uint8_t {
  contention,  // passes
  elsewhere,   // the writer is another instance, or will be
  strain,      // a smaller request may succeed, but one record alone is not to blame
  oversize,
  doubt,  // another task may have changed the graph since it was read; if it happens again and again, a record is bad
  bad_record,
  denial,
  setup
};

struct Rule {
  std::string_view code;    // a part of it; empty for any
  std::string_view phrase;  // a part of the message; empty for any
  Kind kind;
  std::string_view advice;
};

constexpr int most_doubts = 4;

// The first rule that fits counts. A message may quote a record, so codes come before phrases.
constexpr auto rules = std::to_array<Rule>({
    {"ConcurrentModification", "", Kind::contention},
    {"Throttling", "", Kind::contention},
    {"TooManyRequests", "", Kind::contention},
    {"QueryLimitExceeded", "", Kind::contention},
    {"ClientTimeout", "", Kind::contention},
    {"CancelledByUser", "", Kind::contention},
    {"ReadOnlyViolation", "", Kind::elsewhere, "The endpoint must be the cluster's, which follows the writer"},
    {"MemoryLimitExceeded", "", Kind::strain},
    {"TimeLimitExceeded", "", Kind::strain},
    {"InternalFailure", "", Kind::strain},
    {"QueryLimit", "", Kind::oversize},
    {"QueryTooLarge", "", Kind::oversize},
    {"BadRequest", "size", Kind::oversize},
    {"ConstraintViolation", "", Kind::doubt},
    {"DuplicateData", "", Kind::doubt},
    {"IllegalArgument", "", Kind::doubt},
    {"MalformedQuery", "", Kind::bad_record},
    {"InvalidParameter", "", Kind::bad_record},
    {"MissingParameter", "", Kind::bad_record},
    {"InvalidNumericData", "", Kind::bad_record},
    {"UnsupportedOperation", "", Kind::bad_record},
    {"InvalidArgument", "", Kind::bad_record},
    {"BadRequest", "", Kind::bad_record},
    {".Statement.SyntaxError", "", Kind::bad_record},
    {".Statement.SemanticError", "", Kind::bad_record},
    {".Statement.TypeError", "", Kind::bad_record},
    {".Statement.ArithmeticError", "", Kind::bad_record},
    {"AccessDenied", "", Kind::denial},
    {".Security.", "", Kind::denial},
    {"MethodNotAllowed", "", Kind::setup},

    {"401", "", Kind::setup, "Check sink.username and sink.password"},
    {"403", "", Kind::denial},
    {"429", "", Kind::contention},
    {"596", "", Kind::contention},
    {"598", "", Kind::strain},
    {"499", "alias", Kind::setup, "Name the server's traversal source in sink.traversal.source"},

    // Over Bolt, Neptune says what happened only in words.
    {"", "Conflict: element modified", Kind::contention},
    {"", "conflicting concurrent operations", Kind::contention},
    {"", "ConcurrentModificationException", Kind::contention},
    {"", "ThrottlingException", Kind::contention},
    {"", "ReadOnlyViolationException", Kind::elsewhere},
    {"", "read-only", Kind::elsewhere},
    {"", "Signature expired", Kind::denial},
    {"", "security token included in the request", Kind::denial},
    {"", "MemoryLimitExceededException", Kind::strain},
    {"", "out of memory", Kind::strain},
    {"", "TimeLimitExceededException", Kind::strain},
    {"", "Java heap space", Kind::strain},
    {"", "StackOverflow", Kind::oversize},
    {"", "Expected an id that is convertible", Kind::setup, "The graph must take text as ids"},
    {"", "does not support user supplied identifiers", Kind::setup, "The graph must take text as ids"},
    {"Neo.TransientError.", "", Kind::contention},
    {"Neo.DatabaseError.", "", Kind::strain},
    {"BoltProtocol.", "", Kind::strain},
    {"", "", Kind::doubt},
});

}  // namespace

Refusal read_refusal(std::string_view code, std::string_view message) {
  ArenaStorage memory;
  const Value body = try_parse_json(message, memory.arena()).value_or(null_value);
  const Value& own_code = get(body, "code");
  const Value& detail = get(body, "detailedMessage");
  if (own_code.kind != GRAFT_STRING || detail.kind != GRAFT_STRING) return {std::string(code), std::string(message)};
  return {std::string(view(own_code)), std::string(view(detail)), true};
}

Judge::Verdict Judge::judge(const Refusal& refusal, size_t records) {
  const Rule& rule = *std::ranges::find_if(rules, [&](const Rule& each) {
    return refusal.code.contains(each.code) && refusal.message.contains(each.phrase);
  });
  std::string message =
      fmt::format("{:.2000} ({}){}{}", refusal.message, refusal.code, rule.advice.empty() ? "" : ". ", rule.advice);
  std::ranges::replace(message, '\0', '?');
  const auto verdict = [&](graft_status status) { return Verdict{{status, message}, rule.kind != Kind::elsewhere}; };
  switch (rule.kind) {
    case Kind::contention:
    case Kind::elsewhere:
      return verdict(GRAFT_RETRY);
    case Kind::strain:
      return verdict(records > 1 ? GRAFT_TOO_LARGE : GRAFT_RETRY);
    case Kind::oversize:
      return verdict(records > 0 ? GRAFT_TOO_LARGE : GRAFT_FATAL);
    case Kind::doubt:
      return verdict(records == 0 || ++doubts_ <= most_doubts ? GRAFT_RETRY : GRAFT_BAD_RECORD);
    case Kind::bad_record:
      return verdict(records > 0 ? GRAFT_BAD_RECORD : GRAFT_FATAL);
    case Kind::denial:
      return {signer_.denied(refusal.message), false};
    case Kind::setup:
      break;
  }
  return verdict(GRAFT_FATAL);
}

}  // namespace graft::neptune
