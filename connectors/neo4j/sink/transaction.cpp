#include "transaction.hpp"

#include <algorithm>
#include <chrono>

#include "common/fingerprint.hpp"

namespace graft::neo4j {
namespace {

constexpr size_t worth_sending_early = size_t{64} * 1024;

// The first SET takes the node's lock, so what is compared after it cannot change. A mismatch divides by zero: the
// server then ignores all that follows, which is why the commit need not wait for this answer.
constexpr std::string_view guard = R"(UNWIND $moves AS move
MERGE (o:GraftOffset {connector: $connector, topic: move[0], partition: move[1]})
SET o.storedAt = $now
WITH o, move
WHERE 1 / CASE WHEN coalesce(o.epoch, 0) = move[2] AND (move[2] = 0 OR o.offset = move[3]) THEN 1 ELSE 0 END = 1
SET o.epoch = move[4], o.offset = move[5], o.topicId = coalesce(move[6], o.topicId))";

bolt::Writer guard_parameters(std::string_view connector, std::span<const Move> moves) {
  bolt::Writer out;
  out.map(3);
  out.string("connector");
  out.string(connector);
  out.string("now");
  out.integer(std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1));
  out.string("moves");
  out.list(moves.size());
  for (const auto& [from, to] : moves) {
    out.list(7);
    out.string(view(to.topic));
    for (const int64_t number : {int64_t{to.partition}, from.epoch, from.offset, to.epoch, to.offset})
      out.integer(number);
    is_absent(to.topic_id) ? out.null() : out.string(view(to.topic_id));
  }
  return out;
}

constexpr std::string_view find_abandoned = R"(SHOW TRANSACTIONS YIELD transactionId, metaData
WHERE metaData.graftConnector = $graftConnector AND any(p IN metaData.graftPartitions WHERE p IN $graftPartitions)
RETURN transactionId)";

// Whose a transaction is. Neo4j limits the size of metadata, so names stand as hashes.
class Tag {
 public:
  Tag(std::string_view connector, std::span<const Move> moves) {
    for (const Move& move : moves) partitions_.push_back(make_int(bucket(move.to)));
    const auto number = [](const Value& value) { return value.as.integer; };
    std::ranges::sort(partitions_, {}, number);
    partitions_.erase(std::ranges::unique(partitions_, {}, number).begin(), partitions_.end());
    members_ = {member("graftConnector", make_int(static_cast<int64_t>(fingerprint(connector)))),
                member("graftPartitions", make_list(partitions_))};
  }

  std::span<const Member> members() const { return std::span(members_).first(partitions_.empty() ? 0 : 2); }

 private:
  // Two that share one only cost the other's owner a retry.
  static int64_t bucket(const Position& position) {
    return static_cast<int64_t>((fingerprint(view(position.topic)) + static_cast<uint64_t>(position.partition)) % 128);
  }

  std::vector<Value> partitions_;
  std::array<Member, 2> members_{};
};

}  // namespace

void end_abandoned_transactions(Call call, bolt::Connection& connection, std::string_view connector,
                                std::span<const Move> moves) try {
  if (moves.empty()) return;
  bolt::Writer sought;
  sought.members(Tag(connector, moves).members());
  const auto rows = connection.query(call, find_abandoned, sought.bytes()).rows;
  if (rows.empty()) return;
  bolt::Writer found;
  found.map(1);
  found.string("ids");
  found.list(rows.size());
  for (const Value& row : rows) found.value(items(row).front());
  connection.query(call, "TERMINATE TRANSACTIONS $ids", found.bytes());
} catch (const bolt::Failure& failure) {
  // A server that does not allow it leaves the next transaction to wait for the locks.
  if (failure.status() == GRAFT_RETRY) throw;
}

size_t record_count(std::span<const Item> all) {
  const bool is_one = !all.empty() && all.front().span == all.back().span && all.front().offset == all.back().offset;
  return is_one ? 1 : all.size();
}

std::vector<Move> moves_of(std::span<const Span> spans) {
  std::vector<Move> moves;
  for (const Span& span : spans) {
    if (span.epoch == 0) continue;
    moves.push_back(
        {{span.topic, span.partition, span.epoch, span.expected}, {span.topic, span.partition, span.epoch, span.next}});
  }
  return moves;
}

Transaction::Transaction(Call call, bolt::Connection& connection, std::string_view connector, std::vector<Move> moves,
                         std::span<const Move> guarded_elsewhere)
    : call_(call), connection_(connection), awaits_guard_(!moves.empty()) {
  connection_.begin(Tag(connector, moves.empty() ? guarded_elsewhere : moves).members());
  if (moves.empty()) return;
  // Tasks that lock in one order cannot deadlock.
  std::ranges::sort(moves, {}, [](const Move& move) { return std::pair(view(move.to.topic), move.to.partition); });
  connection_.run(guard, guard_parameters(connector, moves).bytes());
}

size_t Transaction::run(std::string_view cypher, std::string_view parameters, size_t records) {
  const size_t place = connection_.run(cypher, parameters, records);
  if (parameters.size() >= worth_sending_early) connection_.send(call_);
  return place;
}

std::span<const bolt::Result> Transaction::sync() {
  const bool has_guard = std::exchange(awaits_guard_, false);
  try {
    return connection_.sync(call_);
  } catch (const bolt::Failure& failure) {
    has_failed_ = true;
    if (!has_guard || failure.statement() != 0 || !failure.code().ends_with(".ArithmeticError")) throw;
    throw fenced("a position stored in Neo4j is not the one that this task expected");
  }
}

void Transaction::roll_back() {
  connection_.rollback();
  sync();
}

void Transaction::confirm() {
  if (has_failed_) throw retry("the transaction that holds the stored positions was lost");
  connection_.run("RETURN 0");
  sync();
}

std::span<const bolt::Result> Transaction::commit() {
  connection_.commit();
  return sync();
}

}  // namespace graft::neo4j
