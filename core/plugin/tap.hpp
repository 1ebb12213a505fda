// A sample of a task's records, which is taken only while somebody keeps asking for it. Safe to use from any thread.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "core/base/clock.hpp"

namespace graft::core {

// One record at one stage, as text without secrets.
struct Sample {
  std::string stage;  // raw, converted, transform.<alias>, changes or error
  std::string topic;
  int32_t partition = -1;
  int64_t offset = -1;
  std::vector<std::pair<std::string_view, std::string>> parts;  // key, value and headers; or refused_by and error
  std::vector<std::string> changes;
  int64_t number = 0;  // rises across all taps of the process

  size_t bytes() const;
};

class Tap {
 public:
  static constexpr Millis lease{5000};
  static constexpr size_t records_per_second = 100;
  static constexpr size_t most_bytes = size_t{2} << 20;

  bool is_open() const { return is_open_.load(std::memory_order_relaxed); }
  // How many of these records may be sampled.
  size_t grant(size_t records, Millis now);
  void add(std::vector<Sample> samples);

  static int64_t latest_number();
  // Those numbered in (after, last]. Opens the tap, or keeps it open, for one more lease.
  std::vector<Sample> read(int64_t after, int64_t last, Millis now);

 private:
  void close_if_due(Millis now);

  std::atomic<bool> is_open_ = false;
  std::mutex mutex_;
  Millis closes_at_{};
  Millis refills_at_{};
  size_t allowance_ = 0;
  std::deque<Sample> samples_;
  size_t bytes_ = 0;
};

}  // namespace graft::core
