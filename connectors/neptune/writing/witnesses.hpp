// Remembers the last elements that a task wrote. A graph without a position shows only by them that it has been set
// back.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "store.hpp"

namespace graft::neptune {

class Witnesses {
 public:
  // `is_alone`: no other task of the connector writes.
  explicit Witnesses(bool is_alone) : is_alone_(is_alone) {}

  // Before edits are sent, since a failure leaves open which took effect.
  void forget(std::span<const Edit> edits);
  // After all of them are committed.
  void note(std::span<const Edit> edits);

  // Throws fatal if the graph has lost a write. Reads only if the store has connected since the last time.
  void check(Call call, Store& store);

  // Another task may take up where this one was.
  void note_rebalance();

 private:
  struct Witness {
    uint64_t number;
    std::string id;
    std::string from;  // empty for a vertex
    std::string to;
    bool exists;
    std::vector<std::pair<std::string, uint64_t>> hashes;  // of the values that were written

    bool is_borne_out_by(const Element* found) const;
  };

  bool is_alone_;
  uint64_t count_ = 0;
  size_t checked_connections_ = 0;
  boost::unordered_flat_map<uint64_t, Witness> witnesses_;  // by a hash of the entity and id
};

}  // namespace graft::neptune
