#include "tests/unit/host/simulation/kafka.hpp"

#include <utility>

#include "tests/unit/host/simulation/world.hpp"

namespace graft::test {
namespace {

using namespace core;

// A member hears of a rebalance only when it polls, so until then it goes on as a zombie, whose commits are refused.
class SimulatedConsumer final : public Consumer {
 public:
  SimulatedConsumer(World& world, int member) : world_(world), broker_(world.broker), member_(member) {}

  Polled poll(Millis timeout) override {
    world_.maybe_crash();
    if (is_assigned_ && generation_ != broker_.generation) {
      is_assigned_ = false;
      fetches_.clear();
      return {world_.fault(0.5) ? Polled::lost : Polled::revoked};
    }
    if (!is_assigned_) return join();
    std::vector<int32_t> ready;
    for (const auto& [partition, fetch] : fetches_) {
      if (fetch && (fetch->next < end_of(partition) || !fetch->has_told_end)) ready.push_back(partition);
    }
    if (ready.empty() || world_.fault(0.1)) {
      world_.pass(timeout);
      return {};
    }
    // Runs from one partition, as fetches give.
    if (!std::ranges::contains(ready, current_) || world_.chance(0.1)) current_ = ready[world_.below(ready.size())];
    return next_of(current_, *fetches_[current_]);
  }

  std::vector<TopicPartition> assignment() const override {
    std::vector<TopicPartition> partitions;
    for (const auto& [partition, fetch] : fetches_) partitions.push_back({topic, partition});
    return partitions;
  }

  OffsetReset reset_policy() const override { return OffsetReset::unset; }

  void pause(std::span<const TopicPartition> partitions) override {
    for (const TopicPartition& each : partitions) {
      if (fetches_.contains(each.partition)) fetches_[each.partition].reset();
    }
  }

  void resume(std::span<const Checkpoint> offsets) override {
    maybe_down();
    for (const Checkpoint& each : offsets) fetches_.at(each.id.partition) = Fetch{each.offset};
  }

  std::optional<int64_t> known_end(const TopicPartition& each) const override { return end_of(each.partition); }
  std::optional<int64_t> position(const TopicPartition& /*each*/) const override { return std::nullopt; }

  void commit_later(std::vector<Checkpoint> offsets) override {
    if (!world_.fault(0.3)) store(offsets);
  }

  void commit(std::span<const Checkpoint> offsets, std::stop_token /*stop*/) override {
    maybe_down();

    if (!store(offsets)) throw retry("the group has moved on");
    maybe_down();
  }

  std::vector<PartitionFacts> describe(std::span<const TopicPartition> partitions, std::stop_token /*stop*/) override {
    maybe_down();
    std::vector<PartitionFacts> all;
    for (const TopicPartition& each : partitions) {
      PartitionFacts& facts = all.emplace_back(std::nullopt, "", "topic-id", 0, end_of(each.partition));
      if (const auto found = broker_.committed.find(each.partition); found != broker_.committed.end()) {
        facts.committed = found->second.offset;
        facts.metadata = found->second.metadata;
      }
    }
    world_.let_others_run();
    return all;
  }

  void wake() override {}
  void close() override {}

 private:
  struct Fetch {
    int64_t next;
    bool has_told_end = false;
  };

  int64_t end_of(int32_t partition) const { return std::ssize(broker_.log[partition]); }

  void maybe_down() {
    world_.maybe_crash();
    if (world_.fault(0.05)) throw retry("Kafka is down");
  }

  Polled join() {
    is_assigned_ = true;
    generation_ = broker_.generation;
    const auto rank = std::distance(broker_.members.begin(), broker_.members.find(member_));
    for (int32_t partition = 0; partition < std::ssize(broker_.log); ++partition) {
      if ((partition + generation_) % std::ssize(broker_.members) == rank) fetches_[partition];
    }
    return {Polled::assigned};
  }

  Polled next_of(int32_t partition, Fetch& fetch) {
    const auto& log = broker_.log[partition];
    while (fetch.next < end_of(partition) && !log[fetch.next]) ++fetch.next;
    fetch.has_told_end = fetch.next == end_of(partition);
    if (fetch.has_told_end) return {Polled::end_of_partition, {topic, partition, fetch.next}};
    const int64_t offset = fetch.next++;
    return {Polled::record, {topic, partition, offset, 0, {}, text(*log[offset])}};
  }

  bool store(std::span<const Checkpoint> offsets) {
    if (generation_ != broker_.generation) return false;
    for (const Checkpoint& each : offsets) {
      world_.check_position(each.id.partition, each.offset);
      broker_.committed[each.id.partition] = each;
    }
    return true;
  }

  World& world_;
  Broker& broker_;
  int member_;
  bool is_assigned_ = false;
  int generation_ = -1;
  std::map<int32_t, std::optional<Fetch>> fetches_;
  int32_t current_ = 0;
};

// A letter reaches the broker only when its receipt is collected, so one that is not awaited dies with its task.
class SimulatedProducer final : public Producer {
 public:
  explicit SimulatedProducer(World& world) : world_(world) {}

  void create_if_missing(const std::string& /*name*/, const TopicSpec& /*spec*/, std::stop_token /*stop*/) override {}

  bool send(const Message& message, uint64_t /*ticket*/) override {
    if (unsent_.size() > 2) return false;
    unsent_.emplace_back(view(message.value));
    return true;
  }

  std::vector<Receipt> receipts(Millis timeout) override {
    world_.maybe_crash();
    if (unsent_.empty() || world_.fault(0.3)) {
      world_.pass(timeout);
      return {};
    }
    world_.broker.dead_letters.push_back(unsent_.front());
    unsent_.erase(unsent_.begin());
    return {Receipt()};
  }

  std::optional<Receipt> send_atomically(std::span<const Message> /*messages*/, std::stop_token /*stop*/) override {
    throw fatal("dead letters need no transaction");
  }

 private:
  World& world_;
  std::vector<std::string> unsent_;
};

}  // namespace

std::unique_ptr<Consumer> join_group(World& world, int member) {
  world.broker.members.insert(member);
  ++world.broker.generation;
  return std::make_unique<SimulatedConsumer>(world, member);
}

std::unique_ptr<Producer> dead_letter_producer(World& world) { return std::make_unique<SimulatedProducer>(world); }

}  // namespace graft::test
