// A sink's reading side: fetches the assigned partitions into the next batch, for as long as that has room.
#pragma once

#include "core/pipeline/batch_builder.hpp"
#include "core/pipeline/batch_writer.hpp"

namespace graft::core {

class Intake {
 public:
  // The writer says how large a batch may be.
  Intake(const TaskContext& context, Consumer& consumer, BatchBuilder& builder, const BatchWriter& writer);

  // Sorted.
  std::span<Partition> partitions() { return partitions_; }
  void assign(std::span<const TopicPartition> ids);

  // Once the partitions have been claimed, which gave them their positions.
  void start();
  bool is_started() const { return is_started_; }
  bool is_flowing() const { return is_flowing_; }
  void stop_fetching();
  // Drops what it has read.
  void reset();

  // Waits a moment for records, and a shorter one if the task has an errand. Gives the kind of the last poll, which
  // may be a change of the assignment.
  Polled::Kind read(bool has_errand, const std::stop_token& stop);
  // Pauses or resumes partitions. Gives false while the task should wait for its writer and not read.
  bool regulate_flow();
  void decode(const std::stop_token& stop);
  void merge();

  static constexpr Millis busy_wait{50};
  static constexpr Millis idle_wait{500};

 private:
  bool has_room() const;
  void steer_partitions();
  bool take(const Polled& polled, const std::stop_token& stop);
  std::optional<uint32_t> find_partition(const Message& message);

  TaskContext context_;
  Consumer& consumer_;
  BatchBuilder& builder_;
  const BatchWriter& writer_;

  std::vector<Partition> partitions_;
  uint32_t last_partition_ = 0;
  uint32_t noted_partition_ = 0;
  bool is_started_ = false;
  bool is_flowing_ = false;
  bool is_steering_due_ = false;
  std::optional<Millis> blocked_since_;

  Backoff chain_backoff_;
  Millis chain_due_{};
};

}  // namespace graft::core
