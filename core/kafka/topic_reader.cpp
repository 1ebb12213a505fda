#include "core/kafka/topic_reader.hpp"

#include <fmt/format.h>

#include "core/kafka/admin.hpp"

namespace graft::core {
namespace {

constexpr size_t prefetch_bytes = size_t{4} << 20U;

}  // namespace

TopicReader::TopicReader(const Config& settings, std::string topic, Monitor& monitor, Listener listener)
    : topic_(std::move(topic)),
      client_(RD_KAFKA_CONSUMER, consumer_settings(settings, prefetch_bytes), RD_KAFKA_EVENT_ERROR, monitor),
      listener_(std::move(listener)),
      thread_([this](const std::stop_token& stop) { read(stop); }) {}

void TopicReader::read(const std::stop_token& stop) {
  rd_kafka_poll_set_consumer(client_.raw());
  const KafkaQueue queue(rd_kafka_queue_get_consumer(client_.raw()));
  const std::stop_callback end_wait(stop, [&] { rd_kafka_queue_yield(queue.get()); });
  const TopicPartition first{topic_, 0};
  rd_kafka_assign(client_.raw(), partition_list({&first, 1}, RD_KAFKA_OFFSET_BEGINNING).get());
  try {
    while (!stop.stop_requested()) {
      const KafkaEvent event(rd_kafka_queue_poll(queue.get(), 1000));
      if (const std::optional<int64_t> reached = handle(event.get())) {
        const std::scoped_lock lock(mutex_);
        position_ = *reached;
        advanced_.notify_all();
      }
    }
  } catch (const std::exception& error) {
    client_.monitor().log(Level::error, error.what());
    if (is_vital_) std::quick_exit(EXIT_FAILURE);
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
    advanced_.notify_all();
  }
  rd_kafka_assign(client_.raw(), nullptr);
}

std::optional<int64_t> TopicReader::handle(rd_kafka_event_t* event) {
  if (event == nullptr) return std::nullopt;
  const rd_kafka_resp_err_t code = rd_kafka_event_error(event);
  if (client_.take_topic_replacement() || code == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
    throw fatal(fmt::format("The topic {} was emptied or created anew", topic_));
  }
  if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_FETCH) {
    const rd_kafka_message_t& message = *rd_kafka_event_message_next(event);
    listener_({static_cast<const char*>(message.key), message.key_len},
              {static_cast<const char*>(message.payload), message.len});
    return message.offset + 1;
  }
  if (code == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
    const Owned<rd_kafka_topic_partition_t, rd_kafka_topic_partition_destroy> end(
        rd_kafka_event_topic_partition(event));
    return end->offset;
  }
  // A permission that is being changed comes back, and librdkafka goes on trying.
  if (is_vital_ && is_permanent(code)) {
    client_.monitor().log(Level::error, fmt::format("Cannot read the topic {}: {}", topic_, rd_kafka_err2str(code)));
  } else if (is_permanent(code)) {
    client_.check(code, "read the topic " + topic_);
  }
  return std::nullopt;
}

void TopicReader::await(int64_t end, Millis patience, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  for (int64_t seen = position_; !failure_ && seen < end; seen = position_) {
    if (advanced_.wait_for(lock, stop, patience, [&] { return failure_ || position_ != seen; })) continue;
    if (stop.stop_requested()) throw cancelled();
    throw retry(fmt::format("Cannot read the topic {} to its end; a transaction may be open in it{}", topic_,
                            client_.last_trouble()));
  }
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace graft::core
