#include "core/plugin/tap.hpp"

#include <algorithm>

namespace graft::core {
namespace {

std::atomic<int64_t> last_number = 0;

}  // namespace

size_t Sample::bytes() const {
  size_t total = sizeof(Sample) + stage.size() + topic.size();
  for (const auto& part : parts) total += sizeof(part) + part.second.size();
  for (const std::string& change : changes) total += sizeof(std::string) + change.size();
  return total;
}

size_t Tap::grant(size_t records, Millis now) {
  const std::scoped_lock lock(mutex_);
  close_if_due(now);
  if (!is_open_) return 0;
  if (now >= refills_at_) {
    allowance_ = records_per_second;
    refills_at_ = now + Millis(1000);
  }
  records = std::min(records, allowance_);
  allowance_ -= records;
  return records;
}

void Tap::add(std::vector<Sample> samples) {
  const std::scoped_lock lock(mutex_);
  for (Sample& sample : samples) {
    sample.number = ++last_number;
    bytes_ += samples_.emplace_back(std::move(sample)).bytes();
  }
  for (; bytes_ > most_bytes; samples_.pop_front()) bytes_ -= samples_.front().bytes();
}

int64_t Tap::latest_number() { return last_number; }

std::vector<Sample> Tap::read(int64_t after, int64_t last, Millis now) {
  const std::scoped_lock lock(mutex_);
  close_if_due(now);
  is_open_ = true;
  closes_at_ = now + lease;
  const auto past = [&](int64_t number) { return std::ranges::upper_bound(samples_, number, {}, &Sample::number); };
  return {past(std::min(after, last)), past(last)};
}

void Tap::close_if_due(Millis now) {
  if (now < closes_at_) return;
  is_open_ = false;
  samples_.clear();
  bytes_ = 0;
}

}  // namespace graft::core
