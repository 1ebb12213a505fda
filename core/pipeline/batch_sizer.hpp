// How many records a write may hold: as many as the target takes in about a second, and has memory for.
#pragma once

#include <algorithm>
#include <atomic>

#include "core/base/clock.hpp"

namespace graft::core {

class BatchSizer {
 public:
  explicit BatchSizer(size_t largest) : largest_(largest), ceiling_(largest), limit_(std::min(largest, first_limit)) {}

  // May be read from any thread.
  size_t limit() const { return limit_; }

  void written(size_t records, Millis duration) {
    // A target that refused a size is offered a little more now and then: the cause may have gone.
    if (records >= ceiling_ && ++writes_at_ceiling_ % 32 == 0)
      ceiling_ = std::min(largest_, ceiling_ + 1 + (ceiling_ / 4));
    const size_t in_target_time = records * target.count() / std::max<int64_t>(duration.count(), 1);
    if (duration > 3 * target) {
      limit_ = std::min<size_t>(limit_, std::max(in_target_time, slow_floor));
    } else {
      limit_ = std::min(ceiling_, std::max<size_t>(limit_, std::min(in_target_time, records * 4)));
    }
  }

  void refused(size_t records) {
    limit_ = ceiling_ = std::clamp<size_t>(records / 2, 1, limit_);
    writes_at_ceiling_ = 0;
  }

 private:
  static constexpr size_t first_limit = 10'000;
  // Below this, slowness is the target's or the network's, and smaller writes would only add to it.
  static constexpr size_t slow_floor = 100;
  static constexpr Millis target{1500};

  size_t largest_;
  size_t ceiling_;
  size_t writes_at_ceiling_ = 0;
  std::atomic<size_t> limit_;
};

}  // namespace graft::core
