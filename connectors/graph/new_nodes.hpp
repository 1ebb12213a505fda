// A node that a plan has just made has only the relationships that the plan has given it since. So in a first load most
// merges of relationships can be creates, and most prunings can be left out.
#pragma once

#include <unordered_map>

#include "connectors/graph/plan.hpp"
#include "connectors/graph/steps.hpp"

namespace graft::graph {

class NewNodes {
 public:
  explicit NewNodes(const Steps& steps) : steps_(steps) {}

  // Has to see each statement of one plan, in order, before it is written. Takes out the prunings that would find
  // nothing, and is true for a merge of relationships of which none can exist.
  bool pass(Statement& statement);

  // For a merge of nodes that has just been passed. Its nodes count as new once each row is known to have made one.
  void watch(const Statement& merge);
  void note_created(const Statement& merge, size_t node_count) { created_[&merge] += node_count; }

 private:
  struct Slot {
    const Statement* merge = nullptr;
    const Row* row = nullptr;
    std::array<uint64_t, 2> types{};  // a bit for each that it has been given as from, and as to
  };

  uint64_t bits_of(const Selector& relationship);
  Slot* slot_at(const Row& row, size_t side);
  bool is_bare(const Shape& shape, const Row& row, size_t side, uint64_t types);

  const Steps& steps_;
  std::vector<Slot> slots_;  // empty while nothing is watched
  std::unordered_map<const Statement*, size_t> created_;
  std::unordered_map<std::string_view, size_t> type_numbers_;
};

}  // namespace graft::graph
