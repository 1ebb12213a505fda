#include "core/pipeline/sink_task.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/pipeline/positions.hpp"

namespace graft::core {
namespace {

constexpr Millis idle_wait(500);
constexpr Millis busy_wait(50);
constexpr Millis merge_wait(5);
constexpr Millis commit_interval(100);
// Pausing throws the prefetched records away, so an ordinary slow write is sat out without polling.
constexpr Millis longest_without_poll(2000);

}  // namespace

SinkTask::SinkTask(const TaskContext& context, std::unique_ptr<Consumer> consumer,
                   std::unique_ptr<Producer> dead_letters, std::unique_ptr<Background> background)
    : context_(context),
      consumer_(std::move(consumer)),
      builder_(context),
      writer_(context, std::move(dead_letters)),
      chain_backoff_(context, Waiter::chain),
      background_(std::move(background)) {}

SinkTask::~SinkTask() { background_->interrupt(); }

void SinkTask::step(std::stop_token stop) {
  tend_output();
  commit_when_due();
  report_lag(stop);
  merge();
  regulate_flow();
  if (is_flowing_ && is_blocked()) {
    background_->wait(busy_wait);
  } else {
    read(stop);
  }
  decode(stop);
  merge();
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

void SinkTask::tend_output() {
  if (job_ != Job::none) {
    if (!background_->is_done()) return;
    finish_job();
  }
  if (is_paused_) return;
  if (!is_open_) {
    start(Job::open, [this](const Interruption& interruption) { writer_.open(builder_.traits(), interruption); });
  } else if (!is_claimed_ && !partitions_.empty()) {
    // If the stored position has been deleted, Kafka's offset stands, so it has to be current.
    commit_now();
    progress_.clear();
    start(Job::claim, [this](const Interruption& interruption) {
      claim_partitions(context_, writer_.sinks(), *consumer_, partitions_, interruption);
    });
  } else if (!builder_.batch().entries.empty() && builder_.pending() == 0) {
    builder_.swap(writing_);
    start(Job::write,
          [this](const Interruption& interruption) { writer_.write(*writing_, partitions_, interruption); });
  }
}

void SinkTask::start(Job job, Background::Job work) {
  job_ = job;
  background_->start([this, work = std::move(work)](const Interruption& interruption) {
    try {
      work(interruption);
    } catch (const std::exception&) {
      job_failure_ = std::current_exception();
    }
  });
}

void SinkTask::finish_job() {
  const Job job = std::exchange(job_, Job::none);
  const std::exception_ptr failure = std::exchange(job_failure_, nullptr);
  if (job == Job::write || (job == Job::claim && !failure)) {
    progress_.clear();
    std::ranges::transform(partitions_, std::back_inserter(progress_), checkpoint_of);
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
  if (job == Job::claim) {
    for (Partition& partition : partitions_) partition.fetched = partition.marked;
    builder_.reset(partitions_);
    is_claimed_ = true;
  }
}

// Whatever is not written yet will be read again, after a new claim.
void SinkTask::abandon_work() {
  is_flowing_ = false;
  steer_partitions();
  chain_backoff_.reset();
  if (job_ != Job::none) {
    background_->interrupt();
    finish_job();
  }
  builder_.reset({});
  is_claimed_ = false;
}

bool SinkTask::has_room() const {
  const SinkBatch& batch = builder_.batch();
  return batch.entries.size() < writer_.batch_limit() && batch.bytes() < batch_budget(context_.plan.memory_budget);
}

bool SinkTask::is_blocked() const { return builder_.pending() > 0 || !has_room(); }

// Polling keeps the task in its group, so a task that cannot take records polls with its partitions paused.
void SinkTask::regulate_flow() {
  const Millis now = context_.clock.now();
  if (!is_blocked()) {
    blocked_since_.reset();
    is_flowing_ = is_claimed_;
  } else if (!blocked_since_) {
    blocked_since_ = now;
  } else if (now - *blocked_since_ > longest_without_poll) {
    is_flowing_ = false;
  }
  steer_partitions();
}

void SinkTask::steer_partitions() {
  std::vector<TopicPartition> to_pause;
  std::vector<Checkpoint> to_resume;
  std::vector<Partition*> resuming;
  for (uint32_t index = 0; index < partitions_.size(); ++index) {
    Partition& partition = partitions_[index];
    const bool is_wanted = is_flowing_ && !builder_.merger().is_ahead(index, partition.is_fetching);
    if (is_wanted && !partition.is_fetching) {
      to_resume.push_back({partition.id, partition.fetched});
      resuming.push_back(&partition);
    } else if (!is_wanted && partition.is_fetching) {
      to_pause.push_back(partition.id);
      partition.is_fetching = partition.has_reached_end = false;
    }
  }
  if (!to_pause.empty()) consumer_->pause(to_pause);
  is_steering_due_ = false;
  try {
    if (!to_resume.empty()) consumer_->resume(to_resume);
    for (Partition* partition : resuming) partition->is_fetching = true;
  } catch (const Error& error) {
    if (error.status() != GRAFT_RETRY) throw;
    context_.monitor.log(Level::debug, error.what());
    is_steering_due_ = true;
  }
}

// Batches grow from backlog alone: only the first record is waited for.
void SinkTask::read(const std::stop_token& stop) {
  const bool has_errand = !is_progress_committed_ || is_steering_due_;
  Millis timeout = builder_.merger().holds_records() && is_flowing_ ? merge_wait : has_errand ? busy_wait : idle_wait;
  while (handle(consumer_->poll(timeout), stop) && !builder_.is_chunk_full() &&
         builder_.batch().entries.size() + builder_.pending() < writer_.batch_limit()) {
    timeout = Millis(0);
  }
}

// Gives whether to poll on.
bool SinkTask::handle(const Polled& polled, const std::stop_token& stop) {
  const Message& message = polled.message;
  switch (polled.kind) {
    case Polled::record:
      if (const auto index = find_partition(message); index && message.offset >= partitions_[*index].fetched) {
        if (*index != std::exchange(noted_partition_, *index) || builder_.pending() == 0)
          context_.monitor.note_topic(message.topic);
        builder_.add(message, partitions_[*index].id.topic, *index);
        partitions_[*index].fetched = message.offset + 1;
      }
      return true;
    case Polled::end_of_partition:
      if (const auto index = find_partition(message)) {
        partitions_[*index].has_reached_end = true;
        if (message.offset <= partitions_[*index].fetched) return true;
        decode(stop);
        if (builder_.pending() > 0) return false;
        builder_.add_gap(*index, message.offset - 1);
        partitions_[*index].fetched = message.offset;
      }
      return true;
    case Polled::assigned:
      assign();
      return false;
    case Polled::revoked:
    case Polled::lost:
    case Polled::displaced:
      abandon_work();
      if (polled.kind == Polled::revoked) commit_now();
      progress_.clear();
      if (polled.kind != Polled::displaced) partitions_.clear();
      return false;
    default:
      return false;
  }
}

void SinkTask::assign() {
  abandon_work();
  progress_.clear();
  partitions_.clear();
  for (const TopicPartition& id : consumer_->assignment()) partitions_.push_back(builder_.partition_for(id));
  std::ranges::sort(partitions_, {}, &Partition::id);
  last_partition_ = 0;
  context_.monitor.log(Level::info, fmt::format("Assigned {} partitions", partitions_.size()));
}

std::optional<uint32_t> SinkTask::find_partition(const Message& message) {
  if (partitions_.empty()) return std::nullopt;
  const auto key_of = [](const Partition& each) {
    return std::pair<std::string_view, int32_t>(each.id.topic, each.id.partition);
  };
  const std::pair key(message.topic, message.partition);
  if (key_of(partitions_[last_partition_]) != key) {
    const auto found = std::ranges::lower_bound(partitions_, key, {}, key_of);
    if (found == partitions_.end() || key_of(*found) != key) return std::nullopt;
    last_partition_ = found - partitions_.begin();
  }
  return partitions_[last_partition_].is_fetching ? std::optional(last_partition_) : std::nullopt;
}

void SinkTask::decode(const std::stop_token& stop) {
  const size_t count = builder_.pending();
  if (count == 0 || context_.clock.now() < chain_due_) return;
  try {
    builder_.decode(chain_backoff_.is_patient(), stop);
    chain_backoff_.reset();
  } catch (const Error& error) {
    if (error.status() != GRAFT_RETRY && error.status() != GRAFT_FLAKY) throw;
    chain_due_ = context_.clock.now() + chain_backoff_.failed(error);
  }
  context_.monitor.count("records_read", static_cast<int64_t>(count - builder_.pending()));
}

void SinkTask::merge() {
  if (builder_.pending() > 0) return;
  builder_.merge([this] { return has_room(); },
                 [this](uint32_t index) {
                   const Partition& partition = partitions_[index];
                   if (!partition.is_fetching || !partition.has_reached_end) return false;
                   return std::max(partition.fetched, consumer_->position(partition.id).value_or(0)) >=
                          consumer_->known_end(partition.id).value_or(0);
                 });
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
  lag_due_ = now + (is_flowing_ ? idle_wait : 2 * idle_wait);
  int64_t lag = 0;
  if (is_flowing_ || partitions_.empty()) {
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
