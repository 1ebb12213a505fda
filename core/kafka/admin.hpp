// Questions about topics, and their creation. Any client can ask, from any thread.
#pragma once

#include <set>

#include "core/kafka/client.hpp"
#include "core/pipeline/kafka_ports.hpp"

namespace graft::core {

struct TopicFacts {
  std::string id;
  size_t partitions = 0;

  bool operator==(const TopicFacts&) const = default;
};
using Topics = std::map<std::string, TopicFacts>;

// Without Kafka's internal ones.
std::set<std::string> list_topics(const Client& client);

// Those that it names, or that exist and match.
std::set<std::string> topics_of(const Client& client, const Subscription& subscription);

int count_brokers(const Client& client);
std::string topic_setting(const Client& client, const std::string& topic, std::string_view key);

// Those that exist.
Topics describe_topics(const Client& client, const std::set<std::string>& names, const std::stop_token& stop);

// `which` is RD_KAFKA_OFFSET_SPEC_EARLIEST or _LATEST. The end counts records of open transactions too.
std::map<TopicPartition, int64_t> list_offsets(const Client& client, std::span<const TopicPartition> partitions,
                                               rd_kafka_OffsetSpec_t which, const std::stop_token& stop);

// Does nothing if it exists.
void create_topic(const Client& client, const std::string& name, const TopicSpec& spec, const std::stop_token& stop);

PartitionList partition_list(std::span<const TopicPartition> partitions, int64_t offset);

PartitionList offset_list(std::span<const Checkpoint> offsets);

using AdminOptions = Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy>;
// librdkafka would otherwise keep each abandoned request for a minute.
AdminOptions timely(const Client& client);

// librdkafka gives an array's size through a parameter.
template <class Result, class Item>
std::span<const Item*> results(const Item** (*get)(const Result*, size_t*), const Result* result) {
  size_t count = 0;
  const Item** items = get(result, &count);
  return {items, count};
}

inline std::span<rd_kafka_topic_partition_t> entries(const rd_kafka_topic_partition_list_t* list) {
  return {list->elems, static_cast<size_t>(list->cnt)};
}

}  // namespace graft::core
