#include "core/kafka/group_member.hpp"

#include <fmt/format.h>

#include "core/kafka/admin.hpp"

namespace graft::core {
namespace {

ClientSettings in_turn(ClientSettings settings) {
  settings.native["partition.assignment.strategy"] = "roundrobin";
  return settings;
}

}  // namespace

GroupMember::GroupMember(const Config& settings, std::string topic, Monitor& monitor, Listener listener)
    : topic_(std::move(topic)),
      client_(RD_KAFKA_CONSUMER, in_turn(consumer_settings(settings, size_t{1} << 20U)),
              RD_KAFKA_EVENT_REBALANCE | RD_KAFKA_EVENT_ERROR, monitor),
      listener_(std::move(listener)),
      thread_([this](const std::stop_token& stop) { attend(stop); }) {}

void GroupMember::attend(const std::stop_token& stop) {
  rd_kafka_poll_set_consumer(client_.raw());
  const KafkaQueue queue(rd_kafka_queue_get_consumer(client_.raw()));
  const std::stop_callback end_wait(stop, [&] { rd_kafka_queue_yield(queue.get()); });
  const TopicPartition all{topic_, RD_KAFKA_PARTITION_UA};
  rd_kafka_subscribe(client_.raw(), partition_list({&all, 1}, RD_KAFKA_OFFSET_INVALID).get());
  while (!stop.stop_requested()) handle(KafkaEvent(rd_kafka_queue_poll(queue.get(), 1000)).get());
  client_.leave_group(queue.get());
}

void GroupMember::handle(rd_kafka_event_t* event) {
  if (event == nullptr) return;
  const rd_kafka_resp_err_t code = rd_kafka_event_error(event);
  if (rd_kafka_event_type(event) != RD_KAFKA_EVENT_REBALANCE) {
    client_.monitor().log(is_permanent(code) ? Level::error : Level::debug,
                          fmt::format("Cannot join the other workers: {}", rd_kafka_event_error_string(event)));
  } else if (code == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
    std::set<int> partitions;
    for (const auto& entry : entries(rd_kafka_event_topic_partition_list(event))) partitions.insert(entry.partition);
    rd_kafka_assign(client_.raw(), partition_list({}, 0).get());
    listener_(std::move(partitions));
  } else {
    listener_(std::nullopt);
    rd_kafka_assign(client_.raw(), nullptr);
  }
}

}  // namespace graft::core
