#include "core/kafka/group_offsets.hpp"

#include <fmt/format.h>

#include "core/pipeline/positions.hpp"

namespace graft::core {
namespace {

const rd_kafka_topic_partition_list_t* partitions_of(const Client& client, std::string_view action,
                                                     std::span<const rd_kafka_group_result_t*> groups) {
  client.check(rd_kafka_error_code(rd_kafka_group_result_error(groups.front())), action);
  return rd_kafka_group_result_partitions(groups.front());
}

}  // namespace

GroupOffsets::GroupOffsets(const ConnectorPlan& plan)
    : plan_(plan),
      group_(value_or(plan.consumer, "group.id", group_of(plan.name))),
      monitor_({plan.name}, plan.redactor, true),
      // The consumer's, since it is that user who is allowed the group.
      client_(RD_KAFKA_CONSUMER, consumer_settings(plan.consumer, size_t{1} << 20U), 0, monitor_) {}

std::vector<Checkpoint> GroupOffsets::list() const {
  const std::string action = "read the offsets of the group " + group_;
  const Owned<rd_kafka_ListConsumerGroupOffsets_t, rd_kafka_ListConsumerGroupOffsets_destroy> request(
      rd_kafka_ListConsumerGroupOffsets_new(group_.c_str(), nullptr));
  const KafkaEvent reply = client_.await(action, {}, [&](rd_kafka_queue_t* reply_to) {
    auto* only = request.get();
    rd_kafka_ListConsumerGroupOffsets(client_.raw(), &only, 1, timely(client_).get(), reply_to);
  });
  std::vector<Checkpoint> offsets;
  const auto groups = results(rd_kafka_ListConsumerGroupOffsets_result_groups,
                              rd_kafka_event_ListConsumerGroupOffsets_result(reply.get()));
  for (const auto& entry : entries(partitions_of(client_, action, groups))) {
    client_.check(entry.err, action);
    const std::string_view metadata(static_cast<const char*>(entry.metadata), entry.metadata_size);
    if (entry.offset >= 0) offsets.push_back({{entry.topic, entry.partition}, entry.offset, std::string(metadata)});
  }
  return offsets;
}

GroupOffsets::Offsets GroupOffsets::read() const {
  Offsets offsets;
  for (const auto& [id, offset, metadata] : list()) {
    if (metadata != cleared_offset) offsets[id] = offset;
  }
  return offsets;
}

void GroupOffsets::commit(std::span<const Checkpoint> offsets) const {
  if (offsets.empty()) return;
  const std::string action = "change the offsets of the group " + group_;
  const Owned<rd_kafka_AlterConsumerGroupOffsets_t, rd_kafka_AlterConsumerGroupOffsets_destroy> request(
      rd_kafka_AlterConsumerGroupOffsets_new(group_.c_str(), offset_list(offsets).get()));
  const KafkaEvent reply = client_.await(action, {}, [&](rd_kafka_queue_t* reply_to) {
    auto* only = request.get();
    rd_kafka_AlterConsumerGroupOffsets(client_.raw(), &only, 1, timely(client_).get(), reply_to);
  });
  const auto groups = results(rd_kafka_AlterConsumerGroupOffsets_result_groups,
                              rd_kafka_event_AlterConsumerGroupOffsets_result(reply.get()));
  for (const auto& entry : entries(partitions_of(client_, action, groups))) {
    if (entry.err == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID) {
      throw retry(fmt::format("Cannot {}: it still has members. A task that died leaves it within its session timeout",
                              action));
    }
    client_.check(entry.err, action);
  }
}

// An operator's commit outranks the position that a sink has stored.
void GroupOffsets::alter(const std::map<TopicPartition, std::optional<int64_t>>& changed) const {
  std::set<std::string> names;
  for (const auto& [id, offset] : changed) names.insert(id.topic);
  const Topics topics = describe_topics(client_, names, {});
  std::vector<Checkpoint> offsets;
  for (const auto& [id, offset] : changed) {
    if (!topics.contains(id.topic) || std::cmp_greater_equal(id.partition, topics.at(id.topic).partitions)) {
      throw std::invalid_argument(describe(id) + " does not exist");
    }
    offsets.push_back({id, offset.value_or(0), std::string(offset ? set_offset : cleared_offset)});
  }
  commit(offsets);
}

// Partitions whose offsets have expired are cleared too, or the sink would go on from its stored position.
void GroupOffsets::clear() const {
  std::set<std::string> names;
  for (const Checkpoint& each : list()) names.insert(each.id.topic);
  names.merge(topics_of(client_, std::get<SinkPlan>(plan_.flow).subscription));
  std::vector<Checkpoint> offsets;
  for (const auto& [topic, facts] : describe_topics(client_, names, {})) {
    for (int32_t partition = 0; std::cmp_less(partition, facts.partitions); ++partition) {
      offsets.push_back({{topic, partition}, 0, std::string(cleared_offset)});
    }
  }
  commit(offsets);
}

}  // namespace graft::core
