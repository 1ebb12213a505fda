// Takes a sink's dead letters through its chains and into its sinks, beside its tasks. Its topics are not written to.
//
// The sink stores a position for each pair of an original topic and a partition of the dead-letter topic, in the
// transaction that writes the data, so a letter takes effect once. One that fails again becomes a new letter. So does
// one that may overwrite what a later record wrote, unless the replay is forced.
#pragma once

#include <atomic>

#include "core/pipeline/backoff.hpp"

namespace graft::core {

// The monitor counts the letters that are done, and those among them that failed again.
struct ReplayTotals {
  std::atomic<int64_t> due = 0;
  std::atomic<int64_t> held_back = 0;  // of those that failed again
  std::atomic<int64_t> repeats = 0;    // further letters for a record, and those that an interrupted replay wrote
  std::atomic<int64_t> unskipped = 0;  // of records that the task reads again by itself
  std::atomic<int64_t> unknown = 0;    // without headers that say where they came from
};

// Of those letters that are in the topic when it starts. The plan must tolerate bad records.
void replay_dead_letters(const TaskContext& context, bool is_forced, ReplayTotals& totals, const std::stop_token& stop);

}  // namespace graft::core
