#include "core/pipeline/intake.hpp"

#include <utility>

namespace graft::core {
namespace {

constexpr Millis merge_wait(5);
// Pausing throws the prefetched records away, so an ordinary slow write is sat out without polling.
constexpr Millis longest_without_poll(2000);

}  // namespace

Intake::Intake(const TaskContext& context, Consumer& consumer, BatchBuilder& builder, const BatchWriter& writer)
    : context_(context),
      consumer_(consumer),
      builder_(builder),
      writer_(writer),
      chain_backoff_(context, Waiter::chain) {}

void Intake::assign(std::span<const TopicPartition> ids) {
  partitions_.clear();
  for (const TopicPartition& id : ids) partitions_.push_back(builder_.partition_for(id));
  std::ranges::sort(partitions_, {}, &Partition::id);
  last_partition_ = 0;
}

void Intake::start() {
  for (Partition& partition : partitions_) partition.fetched = partition.marked;
  builder_.reset(partitions_);
  is_started_ = true;
}

void Intake::stop_fetching() {
  is_flowing_ = false;
  steer_partitions();
  chain_backoff_.reset();
}

void Intake::reset() {
  builder_.reset({});
  is_started_ = false;
}

bool Intake::has_room() const {
  const SinkBatch& batch = builder_.batch();
  return batch.entries.size() < writer_.batch_limit() && batch.bytes() < batch_budget(context_.plan.memory_budget);
}

// Polling keeps the task in its group, so a task that cannot take records polls with its partitions paused.
bool Intake::regulate_flow() {
  const Millis now = context_.clock.now();
  const bool is_blocked = builder_.pending() > 0 || !has_room();
  if (!is_blocked) {
    blocked_since_.reset();
    is_flowing_ = is_started_;
  } else if (!blocked_since_) {
    blocked_since_ = now;
  } else if (now - *blocked_since_ > longest_without_poll) {
    is_flowing_ = false;
  }
  steer_partitions();
  return !is_flowing_ || !is_blocked;
}

void Intake::steer_partitions() {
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
  if (!to_pause.empty()) consumer_.pause(to_pause);
  is_steering_due_ = false;
  try {
    if (!to_resume.empty()) consumer_.resume(to_resume);
    for (Partition* partition : resuming) partition->is_fetching = true;
  } catch (const Error& error) {
    if (error.status() != GRAFT_RETRY) throw;
    context_.monitor.log(Level::debug, error.what());
    is_steering_due_ = true;
  }
}

// Batches grow from backlog alone: only the first record is waited for.
Polled::Kind Intake::read(bool has_errand, const std::stop_token& stop) {
  const bool is_merging = builder_.merger().holds_records() && is_flowing_;
  for (Millis timeout = is_merging                       ? merge_wait
                        : has_errand || is_steering_due_ ? busy_wait
                                                         : idle_wait;
       ; timeout = Millis(0)) {
    const Polled polled = consumer_.poll(timeout);
    if (!take(polled, stop) || builder_.is_chunk_full() ||
        builder_.batch().entries.size() + builder_.pending() >= writer_.batch_limit()) {
      return polled.kind;
    }
  }
}

// Gives whether to poll on.
bool Intake::take(const Polled& polled, const std::stop_token& stop) {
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
    default:
      return false;
  }
}

std::optional<uint32_t> Intake::find_partition(const Message& message) {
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

void Intake::decode(const std::stop_token& stop) {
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

void Intake::merge() {
  if (builder_.pending() > 0) return;
  builder_.merge([this] { return has_room(); },
                 [this](uint32_t index) {
                   const Partition& partition = partitions_[index];
                   if (!partition.is_fetching || !partition.has_reached_end) return false;
                   return std::max(partition.fetched, consumer_.position(partition.id).value_or(0)) >=
                          consumer_.known_end(partition.id).value_or(0);
                 });
}

}  // namespace graft::core
