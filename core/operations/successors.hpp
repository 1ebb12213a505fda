// Finds which of a partition's dead letters a later record has overtaken, so that a replay could undo that record.
//
// A key is taken to name what its record changes, and a record without one may change anything. A later record is no
// obstacle if it is itself a letter that the replay takes afterwards.
#pragma once

#include <queue>
#include <unordered_map>

#include "core/pipeline/kafka_ports.hpp"

namespace graft::core {

class Successors {
 public:
  // In the dead-letter topic: partition and offset. A replay goes in this order.
  using Place = std::pair<int32_t, int64_t>;

  struct Letter {
    int64_t offset;  // of its record
    size_t key_hash;
    size_t value_hash;
    Place place;

    bool is_found = false;
    bool lacks_key = false;  // it, or the record that overtook it
    int64_t overtaken_at = -1;

    // Why it is not safe to replay, by the records seen so far. Empty if it is.
    std::string objection() const;
  };

  // At least one.
  explicit Successors(std::vector<Letter> letters);

  // The partition's records, in order, from `next` on.
  void see(const Message& record);
  int64_t next() const { return next_; }
  // No further record can change an objection.
  bool is_settled() const { return reached_ == letters_.size() && safe_ == 0; }

  std::span<const Letter> letters() const { return letters_; }

 private:
  // Indexes of letters, the one that is replayed last on top.
  using Waiting = std::priority_queue<std::pair<Place, size_t>>;

  void overtake(Waiting& waiting, const Message& record, const Place& own, bool lacks_key);

  std::vector<Letter> letters_;  // by offset
  int64_t next_;
  size_t reached_ = 0;
  size_t safe_ = 0;
  Waiting all_;
  Waiting keyless_;
  std::unordered_map<size_t, Waiting> by_key_;
};

}  // namespace graft::core
