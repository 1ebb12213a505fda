// Puts the records of several partitions back into their source's order, and drops those that were published twice.
#pragma once

#include <deque>
#include <functional>

#include "core/pipeline/backoff.hpp"
#include "core/pipeline/sink_batch.hpp"

namespace graft::core {

class Merger {
 public:
  explicit Merger(const TaskContext& context);

  // Forgets what it holds, and takes on the partitions that are ordered.
  void reset(std::span<const Partition> partitions);

  // Where the partition's decoded records go; null if it is not ordered. The same until the next `release`.
  SinkBatch* parcel(uint32_t partition);
  // Each entry that is added to the parcel needs one.
  void rank_next(uint32_t partition, const graft_order& order, Millis arrival);

  // Moves the records whose turn has come into `batch`, while it has room.
  void release(SinkBatch& batch, const std::function<bool()>& has_room,
               const std::function<bool(uint32_t partition)>& is_read_to_end);

  bool holds_records() const { return held_ > 0; }
  // A partition that is far ahead of the others should not be fetched.
  bool is_ahead(uint32_t partition, bool is_fetching) const;

 private:
  struct Rank {
    graft_order order;
    Millis arrival;
  };

  struct Lane {
    uint32_t partition;
    std::string place;
    SequenceMark mark;
    std::deque<std::shared_ptr<SinkBatch>> parcels;
    size_t next = 0;  // in the first parcel
    std::deque<Rank> ranks;

    std::optional<bool> is_read_to_end;  // asked once in a release
  };

  static bool is_repeat(const Lane& lane);
  bool is_due_at_once(const Lane& lane) const;
  Lane* choose(Millis now, const std::function<bool(uint32_t)>& is_read_to_end);
  void move_head(Lane& lane, SinkBatch& batch);
  static void drop_spent_parcels(Lane& lane);

  TaskContext context_;
  const SinkPlan& plan_;
  std::vector<Lane> lanes_;
  std::vector<Lane*> lane_of_;
  size_t held_ = 0;
  graft_order last_{};
  Millis released_at_{};
};

}  // namespace graft::core
