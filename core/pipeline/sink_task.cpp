#include "core/pipeline/sink_task.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "core/pipeline/positions.hpp"

namespace graft::core {
namespace {

constexpr Millis commit_interval(100);

}  // namespace

SinkTask::SinkTask(const TaskContext& context, std::unique_ptr<Consumer> consumer,
                   std::unique_ptr<Producer> dead_letters, std::unique_ptr<Background> background)
    : context_(context),
      consumer_(std::move(consumer)),
      builder_(context),
      writer_(context, std::move(dead_letters)),
      intake_(context, *consumer_, builder_, writer_),
      background_(std::move(background)) {}

SinkTask::~SinkTask() { background_->interrupt(); }

void SinkTask::step(std::stop_token stop) {
  tend_output();
  commit_when_due();
  report_lag(stop);
  intake_.merge();
  if (intake_.regulate_flow()) {
    follow_group(intake_.read(!is_progress_committed_, stop));
  } else {
    background_->wait(Intake::busy_wait);
  }
  intake_.decode(stop);
  intake_.merge();
  tend_output();
}

void SinkTask::set_paused(bool paused) {
  is_paused_ = paused;
  if (!paused) return;
  abandon_work();
  commit_now();
}

void SinkTask::close() {
  std::exception_ptr failure;
  try {
    abandon_work();
  } catch (const Error&) {
    failure = std::current_exception();
  }
  commit_now();
  consumer_->close();
  if (failure) std::rethrow_exception(failure);
}

Millis SinkTask::background_call_time() const {
  const Millis now = context_.clock.now();
  return now - std::min(now, std::max(job_began_.load(), writer_.last_called()));
}

void SinkTask::tend_output() {
  if (job_ != Job::none) {
    if (!background_->is_done()) return;
    finish_job();
  }
  if (is_paused_) return;
  if (!is_open_) {
    start(Job::open, [this](const Interruption& interruption) { writer_.open(builder_.traits(), interruption); });
  } else if (!intake_.is_started() && !intake_.partitions().empty()) {
    // If the stored position has been deleted, Kafka's offset stands, so it has to be current.
    commit_now();
    progress_.clear();
    start(Job::claim, [this](const Interruption& interruption) {
      claim_partitions(context_, writer_.sinks(), *consumer_, intake_.partitions(), interruption);
    });
  } else if (!builder_.batch().entries.empty() && builder_.pending() == 0) {
    builder_.swap(writing_);
    start(Job::write,
          [this](const Interruption& interruption) { writer_.write(*writing_, intake_.partitions(), interruption); });
  }
}

void SinkTask::start(Job job, Background::Job work) {
  job_ = job;
  background_->start([this, work = std::move(work)](const Interruption& interruption) {
    job_began_ = context_.clock.now();
    try {
      work(interruption);
    } catch (const std::exception&) {
      job_failure_ = std::current_exception();
    }
    job_began_ = Millis::max();
  });
}

void SinkTask::finish_job() {
  const Job job = std::exchange(job_, Job::none);
  const std::exception_ptr failure = std::exchange(job_failure_, nullptr);
  if (job == Job::write || (job == Job::claim && !failure)) {
    progress_.clear();
    std::ranges::transform(intake_.partitions(), std::back_inserter(progress_), checkpoint_of);
    is_progress_committed_ = job == Job::claim;
    lag_due_ = {};
  }
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const Error& error) {
    if (error.status() == GRAFT_FENCED) {
      context_.monitor.log(Level::info, fmt::format("Loading the stored position again: {}", error.what()));
    } else if (error.status() != GRAFT_CANCELLED) {
      throw;
    }
    abandon_work();
    return;
  }
  is_open_ = true;
  if (job == Job::claim) intake_.start();
}

// Whatever is not written yet will be read again, after a new claim.
void SinkTask::abandon_work() {
  intake_.stop_fetching();
  if (job_ != Job::none) {
    background_->interrupt();
    finish_job();
  }
  intake_.reset();
}

void SinkTask::follow_group(Polled::Kind change) {
  constexpr std::array changes{Polled::assigned, Polled::revoked, Polled::lost, Polled::displaced};
  if (!std::ranges::contains(changes, change)) return;
  abandon_work();
  if (change == Polled::revoked) commit_now();
  progress_.clear();
  if (change == Polled::assigned) {
    intake_.assign(consumer_->assignment());
    context_.monitor.log(Level::info, fmt::format("Assigned {} partitions", intake_.partitions().size()));
  } else if (change != Polled::displaced) {
    intake_.assign({});
  }
}

void SinkTask::commit_when_due() {
  const Millis now = context_.clock.now();
  if (is_progress_committed_ || now < commit_due_) return;
  if (!progress_.empty()) consumer_->commit_later(progress_);
  is_progress_committed_ = true;
  commit_due_ = now + commit_interval;
}

// A failure costs nothing with a stored position, and repeats some records without one.
void SinkTask::commit_now() {
  is_progress_committed_ = true;
  if (progress_.empty()) return;
  try {
    consumer_->commit(progress_, {});
  } catch (const Error& error) {
    context_.monitor.log(Level::warning, error.what());
  }
  progress_.clear();
}

void SinkTask::report_lag(const std::stop_token& stop) {
  const Millis now = context_.clock.now();
  if (now < lag_due_) return;
  lag_due_ = now + (intake_.is_flowing() ? 1 : 2) * Intake::idle_wait;
  int64_t lag = 0;
  if (intake_.is_flowing() || intake_.partitions().empty()) {
    for (const Checkpoint& each : progress_) {
      lag += std::max<int64_t>(0, consumer_->known_end(each.id).value_or(0) - each.offset);
    }
  } else {
    // Nothing is fetched, so Kafka has to be asked.
    try {
      for (const PartitionFacts& facts : consumer_->describe(consumer_->assignment(), stop)) {
        lag += std::max<int64_t>(0, facts.end - std::max(facts.first, facts.committed.value_or(0)));
      }
    } catch (const Error&) {
      return;
    }
  }
  context_.monitor.set_lag(lag);
}

}  // namespace graft::core
