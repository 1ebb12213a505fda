// One transaction that first locks and checks stored positions, then runs any statements, all in one round trip.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "connectors/bolt/connection.hpp"
#include "graft/outputs.hpp"

namespace graft::neo4j {

// What a partition's stored position must be, and what it becomes.
struct Move {
  Position from;
  Position to;  // an absent topic id leaves the stored one
};

// The moves of a batch; none for spans that store no position.
std::vector<Move> moves_of(std::span<const Span> spans);

// The items that a transform made of one record count as one, because the host cannot part them.
size_t record_count(std::span<const Item> all);

// Ends the transactions that earlier owners of these partitions left open. A worker that is frozen or cut off would
// otherwise keep their locks for as long as its connection lasts.
void end_abandoned_transactions(Call call, bolt::Connection& connection, std::string_view connector,
                                std::span<const Move> moves);

// A transaction that is dropped before `commit` is rolled back: it gives up the connection.
class Transaction {
 public:
  // One whose positions another transaction holds is given those as `guarded_elsewhere`.
  Transaction(Call call, bolt::Connection& connection, std::string_view connector, std::vector<Move> moves,
              std::span<const Move> guarded_elsewhere = {});
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { connection_.abandon_unfinished(); }

  const bolt::Connection& connection() const { return connection_; }

  // As `Connection::run`. A large statement is sent at once, so that the server works while the next is encoded.
  size_t run(std::string_view cypher, std::string_view parameters, size_t records);

  // Each waits for the statements so far, and gives their results; places count from 0 again afterwards. They throw
  // `fenced` if a position was not as expected, and otherwise what `Connection::sync` throws.
  std::span<const bolt::Result> sync();
  std::span<const bolt::Result> commit();

  void roll_back();

  // Throws unless the server still has the transaction, and so its locks.
  void confirm();

 private:
  Call call_;
  bolt::Connection& connection_;
  bool awaits_guard_ = false;
  bool has_failed_ = false;
};

}  // namespace graft::neo4j
