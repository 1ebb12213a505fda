// Follows the first records of one pass through their stages, for the task's tap. Does nothing while that is closed.
#pragma once

#include <graft/change.hpp>

#include "core/pipeline/kafka_ports.hpp"
#include "core/plugin/monitor.hpp"

namespace graft::core {

class Sampler {
 public:
  // The monitor may be null.
  Sampler(Monitor* monitor, size_t origin_count);

  // It follows the origins below this.
  size_t count() const { return count_; }

  // Each thing comes with its origin, and those rise.
  void take(std::string_view stage, std::span<const Message> messages, std::span<const uint32_t> origins);
  void take(std::string_view stage, std::span<const Record> records, std::span<const uint32_t> origins);
  void take_changes(uint32_t origin, const Record& record, std::span<const Change> changes);
  void take_refusal(uint32_t origin, std::string_view refuser, std::string_view cause);

  // Hands them to the tap, record by record.
  void publish();

 private:
  bool follows(uint32_t origin) const { return origin < count_ && bytes_ < Tap::most_bytes; }
  void add(uint32_t origin, Sample sample);

  Monitor* monitor_;
  size_t count_ = 0;
  std::vector<std::vector<Sample>> samples_;  // by origin
  size_t bytes_ = 0;
};

// Its key, its value and any headers, as text that may still hold secrets.
std::vector<std::pair<std::string_view, std::string>> parts_of(const Message& message);

}  // namespace graft::core
