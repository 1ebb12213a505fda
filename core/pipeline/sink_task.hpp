// A sink's loop: polls and decodes one batch while the one before is written, and commits what is done.
#pragma once

#include <exception>

#include "core/pipeline/batch_builder.hpp"
#include "core/pipeline/batch_writer.hpp"
#include "core/pipeline/task.hpp"

namespace graft::core {

class SinkTask final : public Task {
 public:
  SinkTask(const TaskContext& context, std::unique_ptr<Consumer> consumer, std::unique_ptr<Producer> dead_letters,
           std::unique_ptr<Background> background);
  ~SinkTask() override;

  void step(std::stop_token stop) override;
  void set_paused(bool paused) override;
  void close() override;
  void wake() override { consumer_->wake(); }

 private:
  enum class Job : uint8_t { none, open, claim, write };

  void tend_output();
  void start(Job job, Background::Job work);
  void finish_job();
  void abandon_work();

  bool has_room() const;
  bool is_blocked() const;
  void regulate_flow();
  void steer_partitions();
  void read(const std::stop_token& stop);
  bool handle(const Polled& polled, const std::stop_token& stop);
  void assign();
  std::optional<uint32_t> find_partition(const Message& message);
  void decode(const std::stop_token& stop);
  void merge();

  void commit_when_due();
  void commit_now();
  void report_lag(const std::stop_token& stop);

  TaskContext context_;
  std::unique_ptr<Consumer> consumer_;
  BatchBuilder builder_;
  BatchWriter writer_;
  std::unique_ptr<SinkBatch> writing_ = std::make_unique<SinkBatch>();

  std::vector<Partition> partitions_;  // sorted
  uint32_t last_partition_ = 0;
  uint32_t noted_partition_ = 0;
  bool is_open_ = false;
  bool is_claimed_ = false;
  bool is_flowing_ = false;
  bool is_steering_due_ = false;
  bool is_paused_ = false;
  std::optional<Millis> blocked_since_;

  Backoff chain_backoff_;
  Millis chain_due_{};

  // The partitions' progress as of the last job.
  std::vector<Checkpoint> progress_;
  bool is_progress_committed_ = true;
  Millis commit_due_{};
  Millis lag_due_{};

  Job job_ = Job::none;
  std::exception_ptr job_failure_;
  std::unique_ptr<Background> background_;
};

}  // namespace graft::core
