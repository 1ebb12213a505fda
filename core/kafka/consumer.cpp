#include <fmt/format.h>

#include <utility>

#include "core/base/text.hpp"
#include "core/kafka/clients.hpp"
#include "core/kafka/topic_watcher.hpp"

namespace graft::core {
namespace {

ClientSettings settings_for(const TaskContext& context, Config typed, size_t prefetch_bytes) {
  const TaskId& id = context.monitor.id();
  typed.emplace("group.id", group_of(id.connector));
  typed.emplace("client.id", fmt::format("connector-consumer-{}-{}", id.connector, id.task));
  return consumer_settings(typed, prefetch_bytes);
}

OffsetReset reset_policy_of(const Config& typed) {
  if (!typed.contains("auto.offset.reset")) return OffsetReset::unset;
  const std::string policy = lower(typed.at("auto.offset.reset"));
  if (policy == "earliest") return OffsetReset::earliest;
  if (policy == "latest") return OffsetReset::latest;
  if (policy == "none") return OffsetReset::none;
  throw fatal("The Kafka client key auto.offset.reset must be earliest, latest or none");
}

Text bytes_of(const void* data, size_t size) { return {static_cast<const char*>(data), size}; }

class KafkaConsumer final : public Reader {
 public:
  KafkaConsumer(const TaskContext& context, const Config& typed, size_t prefetch_bytes)
      : reset_policy_(reset_policy_of(typed)),
        client_(RD_KAFKA_CONSUMER, settings_for(context, typed, prefetch_bytes),
                RD_KAFKA_EVENT_REBALANCE | RD_KAFKA_EVENT_ERROR, context.monitor),
        queue_(rd_kafka_queue_get_consumer(client_.raw())) {
    rd_kafka_poll_set_consumer(client_.raw());
  }

  void join(const Subscription& subscription) {
    watcher_.emplace(client_, subscription, [this] { wake(); });
  }

  size_t partition_count(const std::string& topic, const std::stop_token& stop) override {
    return describe_topics(client_, {topic}, stop)[topic].partitions;
  }

  void read_from(const Checkpoint& start) override {
    event_.reset();
    client_.check(rd_kafka_assign(client_.raw(), offset_list({&start, 1}).get()), "read the topic " + start.id.topic);
  }

  Polled poll(Millis timeout) override {
    event_.reset();
    if (std::exchange(owes_unassign_, false)) rd_kafka_assign(client_.raw(), nullptr);
    if (const std::optional<Topics> topics = watcher_ ? watcher_->take_change() : std::nullopt) subscribe(*topics);
    if (commit_due_ && system_clock().now() >= *commit_due_) send_latest_commit();

    event_.reset(rd_kafka_queue_poll(queue_.get(), static_cast<int>(timeout.count())));
    switch (rd_kafka_event_type(event_.get())) {
      case RD_KAFKA_EVENT_FETCH:
        if (client_.take_topic_replacement()) return {Polled::displaced};
        return {Polled::record, read_message(*rd_kafka_event_message_next(event_.get()))};
      case RD_KAFKA_EVENT_REBALANCE:
        return {rebalance()};
      case RD_KAFKA_EVENT_ERROR:
        return read_error();
      case RD_KAFKA_EVENT_OFFSET_COMMIT:
        is_committing_ = false;
        if (rd_kafka_event_error(event_.get()) != RD_KAFKA_RESP_ERR_NO_ERROR) {
          commit_due_ = system_clock().now() + Millis(1000);
        }
        return {};
      default:
        return {};
    }
  }

  std::vector<TopicPartition> assignment() const override { return assignment_; }
  OffsetReset reset_policy() const override { return reset_policy_; }

  void pause(std::span<const TopicPartition> partitions) override {
    rd_kafka_pause_partitions(client_.raw(), partition_list(partitions, 0).get());
  }

  void resume(std::span<const Checkpoint> offsets) override {
    const PartitionList list = offset_list(offsets);
    const KafkaError error(
        rd_kafka_seek_partitions(client_.raw(), list.get(), static_cast<int>(Client::request_timeout.count())));
    client_.check(rd_kafka_error_code(error.get()), "seek");
    for (const auto& entry : entries(list.get())) client_.check(entry.err, "seek");
    client_.check(rd_kafka_resume_partitions(client_.raw(), list.get()), "resume");
    // A resume leaves each leader's thread asleep for up to a second. Any request wakes it; the reply is not needed.
    for (auto& entry : entries(list.get())) entry.offset = RD_KAFKA_OFFSET_SPEC_LATEST;
    const KafkaQueue unread(rd_kafka_queue_new(client_.raw()));
    rd_kafka_ListOffsets(client_.raw(), list.get(), nullptr, unread.get());
  }

  std::optional<int64_t> known_end(const TopicPartition& partition) const override {
    int64_t first = -1;
    int64_t end = -1;
    rd_kafka_get_watermark_offsets(client_.raw(), partition.topic.c_str(), partition.partition, &first, &end);
    return end >= 0 ? std::optional(end) : std::nullopt;
  }

  std::optional<int64_t> position(const TopicPartition& partition) const override {
    const PartitionList list = partition_list({&partition, 1}, RD_KAFKA_OFFSET_INVALID);
    rd_kafka_position(client_.raw(), list.get());
    return list->elems->offset >= 0 ? std::optional(list->elems->offset) : std::nullopt;
  }

  void commit_later(std::vector<Checkpoint> offsets) override {
    latest_commit_ = std::move(offsets);
    is_latest_commit_current_ = true;
    commit_due_ = Millis(0);
    send_latest_commit();
  }

  void commit(std::span<const Checkpoint> offsets, std::stop_token stop) override {
    is_latest_commit_current_ = false;
    const std::string_view action = "commit offsets";
    const KafkaEvent reply = client_.await(action, stop, [&](rd_kafka_queue_t* reply_to) {
      client_.check(rd_kafka_commit_queue(client_.raw(), offset_list(offsets).get(), reply_to, nullptr, nullptr),
                    action);
    });
    for (const auto& entry : entries(rd_kafka_event_topic_partition_list(reply.get())))
      client_.check(entry.err, action);
  }

  std::vector<PartitionFacts> describe(std::span<const TopicPartition> partitions, std::stop_token stop) override {
    std::set<std::string> names;
    for (const TopicPartition& partition : partitions) names.insert(partition.topic);
    const Topics topics = describe_topics(client_, names, stop);
    if (topics.size() != names.size()) client_.check(RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART, "look up topics");
    const PartitionList committed = partition_list(partitions, RD_KAFKA_OFFSET_INVALID);
    const std::string_view action = "read the group's offsets";
    client_.check(rd_kafka_committed(client_.raw(), committed.get(), static_cast<int>(Client::request_timeout.count())),
                  action);
    const auto firsts = list_offsets(client_, partitions, RD_KAFKA_OFFSET_SPEC_EARLIEST, stop);
    const auto ends = list_offsets(client_, partitions, RD_KAFKA_OFFSET_SPEC_LATEST, stop);

    std::vector<PartitionFacts> facts;
    for (const TopicPartition& id : partitions) {
      const auto* entry = rd_kafka_topic_partition_list_find(committed.get(), id.topic.c_str(), id.partition);
      client_.check(entry->err, action);
      facts.push_back({entry->offset >= 0 ? std::optional(entry->offset) : std::nullopt,
                       std::string(view(bytes_of(entry->metadata, entry->metadata_size))), topics.at(id.topic).id,
                       firsts.at(id), ends.at(id)});
    }
    return facts;
  }

  void wake() override { rd_kafka_queue_yield(queue_.get()); }

  void close() override {
    watcher_.reset();
    event_.reset();
    if (owes_unassign_) rd_kafka_assign(client_.raw(), nullptr);
    client_.leave_group(queue_.get());
  }

 private:
  // Subscribing again makes the group rebalance, which is also the answer to new partitions and a re-created topic.
  void subscribe(const Topics& topics) {
    const PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(topics.size())));
    for (const auto& [name, facts] : topics)
      rd_kafka_topic_partition_list_add(list.get(), name.c_str(), RD_KAFKA_PARTITION_UA);
    client_.check(topics.empty() ? rd_kafka_unsubscribe(client_.raw()) : rd_kafka_subscribe(client_.raw(), list.get()),
                  "subscribe");
  }

  // One at a time: librdkafka sends a commit again after a lost connection, and it could then undo a later one.
  void send_latest_commit() {
    if (is_committing_) return;
    commit_due_.reset();
    if (!is_latest_commit_current_) return;
    is_committing_ = rd_kafka_commit_queue(client_.raw(), offset_list(latest_commit_).get(), queue_.get(), nullptr,
                                           nullptr) == RD_KAFKA_RESP_ERR_NO_ERROR;
  }

  Message read_message(const rd_kafka_message_t& raw) {
    headers_.clear();
    rd_kafka_headers_t* headers = nullptr;
    if (rd_kafka_message_headers(&raw, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR) {
      const char* name = nullptr;
      const void* value = nullptr;
      size_t size = 0;
      while (rd_kafka_header_get_all(headers, headers_.size(), &name, &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR) {
        headers_.push_back({text(name), bytes_of(value, size)});
      }
    }
    return {rd_kafka_topic_name(raw.rkt),
            raw.partition,
            raw.offset,
            rd_kafka_message_timestamp(&raw, nullptr),
            bytes_of(raw.key, raw.key_len),
            bytes_of(raw.payload, raw.len),
            headers_};
  }

  Polled::Kind rebalance() {
    assignment_.clear();
    is_latest_commit_current_ = false;
    if (rd_kafka_event_error(event_.get()) != RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
      owes_unassign_ = true;
      return rd_kafka_assignment_lost(client_.raw()) != 0 ? Polled::lost : Polled::revoked;
    }
    for (const auto& entry : entries(rd_kafka_event_topic_partition_list(event_.get()))) {
      assignment_.push_back({entry.topic, entry.partition});
    }
    // The real start is not known yet, and the end needs no committed offset.
    rd_kafka_assign(client_.raw(), partition_list(assignment_, RD_KAFKA_OFFSET_END).get());
    pause(assignment_);
    return Polled::assigned;
  }

  Polled read_error() {
    const rd_kafka_resp_err_t code = rd_kafka_event_error(event_.get());
    if (code == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      if (client_.take_topic_replacement()) return {Polled::displaced};
      const Owned<rd_kafka_topic_partition_t, rd_kafka_topic_partition_destroy> place(
          rd_kafka_event_topic_partition(event_.get()));
      ended_topic_ = place->topic;
      return {Polled::end_of_partition, {ended_topic_, place->partition, place->offset}};
    }
    const std::string_view message = rd_kafka_event_error_string(event_.get());
    if (code == RD_KAFKA_RESP_ERR__BAD_COMPRESSION) {
      throw fatal(fmt::format(
          "Cannot consume: {}. The batch is damaged, or unpacks to more than the consumer's receive.message.max.bytes",
          message));
    }
    if (is_permanent(code) || rd_kafka_event_error_is_fatal(event_.get()) != 0)
      throw fatal(fmt::format("Cannot consume: {}", message));
    client_.hear(event_.get());
    const bool is_displaced = code == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET || code == RD_KAFKA_RESP_ERR__LOG_TRUNCATION;
    return {is_displaced ? Polled::displaced : Polled::nothing};
  }

  OffsetReset reset_policy_;
  Client client_;
  KafkaQueue queue_;
  KafkaEvent event_;
  std::vector<graft_header> headers_;
  std::string ended_topic_;
  std::vector<TopicPartition> assignment_;
  bool owes_unassign_ = false;
  std::vector<Checkpoint> latest_commit_;
  std::atomic<bool> is_latest_commit_current_ = false;
  bool is_committing_ = false;
  std::optional<Millis> commit_due_;
  std::optional<TopicWatcher> watcher_;
};

}  // namespace

std::unique_ptr<Consumer> make_consumer(const TaskContext& context, size_t prefetch_bytes) {
  auto consumer = std::make_unique<KafkaConsumer>(context, context.plan.consumer, prefetch_bytes);
  consumer->join(std::get<SinkPlan>(context.plan.flow).subscription);
  return consumer;
}

std::unique_ptr<Reader> make_reader(const TaskContext& context, const std::string& group) {
  constexpr size_t prefetch_bytes = size_t{8} << 20;
  // A fetch that finds nothing holds up the requests behind it.
  const Config own{{"group.id", group}, {"fetch.max.wait.ms", "50"}};
  return std::make_unique<KafkaConsumer>(context, overlaid(context.plan.consumer, own), prefetch_bytes);
}

}  // namespace graft::core
