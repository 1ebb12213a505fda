// Where a newly assigned partition starts: settles between Kafka's committed offset and the sink's stored position.
#pragma once

#include "core/pipeline/background.hpp"
#include "core/pipeline/backoff.hpp"
#include "core/pipeline/sink_batch.hpp"

namespace graft::core {

// The metadata of a commit that stands for no offset at all. A group that has none may only have expired.
inline constexpr std::string_view cleared_offset = "graft-cleared";
// That of an offset which an operator chose. A sink that stores no position commits without metadata.
inline constexpr std::string_view set_offset = "graft-set";

// What a task commits to Kafka. Its metadata tells Graft's commits from an operator's.
Checkpoint checkpoint_of(const Partition& partition);

struct Start {
  int64_t offset = 0;
  std::string remark;  // for the operator, when the start is not the ordinary one
  int64_t lost_records = 0;
};

// `stored` has epoch 0 when the sink holds nothing. Throws GRAFT_FATAL if there is no place to start, or none that
// loses nothing unasked.
Start choose_start(const PartitionFacts& kafka, const Position& stored, OffsetReset policy, Millis since_1970);

// Takes the partitions over, in the sinks and then in Kafka, and fills in their positions. Waits out outages.
void claim_partitions(const TaskContext& context, std::span<const Instance> sinks, Consumer& consumer,
                      std::span<Partition> partitions, const Interruption& interruption);

}  // namespace graft::core
