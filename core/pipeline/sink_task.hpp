// A sink's loop: has one batch written while its intake fills the next, and commits what is done.
#pragma once

#include <atomic>
#include <exception>

#include "core/pipeline/intake.hpp"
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
  Millis background_call_time() const override;

 private:
  enum class Job : uint8_t { none, open, claim, write };

  void tend_output();
  void start(Job job, Background::Job work);
  void finish_job();
  void abandon_work();
  void follow_group(Polled::Kind change);

  void commit_when_due();
  void commit_now();
  void report_lag(const std::stop_token& stop);

  TaskContext context_;
  std::unique_ptr<Consumer> consumer_;
  BatchBuilder builder_;
  BatchWriter writer_;
  Intake intake_;
  std::unique_ptr<SinkBatch> writing_ = std::make_unique<SinkBatch>();

  bool is_open_ = false;
  bool is_paused_ = false;

  // The partitions' progress as of the last job.
  std::vector<Checkpoint> progress_;
  bool is_progress_committed_ = true;
  Millis commit_due_{};
  Millis lag_due_{};

  Job job_ = Job::none;
  std::atomic<Millis> job_began_ = Millis::max();  // the largest while none runs
  std::exception_ptr job_failure_;
  std::unique_ptr<Background> background_;
};

}  // namespace graft::core
