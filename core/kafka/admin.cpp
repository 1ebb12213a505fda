#include "core/kafka/admin.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>

#include "core/kafka/clients.hpp"

namespace graft::core {

namespace {

KafkaEvent describe_cluster(const Client& client, const std::stop_token& stop) {
  return client.await("describe the cluster", stop, [&](rd_kafka_queue_t* reply_to) {
    rd_kafka_DescribeCluster(client.raw(), timely(client).get(), reply_to);
  });
}

}  // namespace

AdminOptions timely(const Client& client) {
  AdminOptions options(rd_kafka_AdminOptions_new(client.raw(), RD_KAFKA_ADMIN_OP_ANY));
  std::array<char, 256> unused{};
  rd_kafka_AdminOptions_set_request_timeout(options.get(), static_cast<int>(Client::request_timeout.count()),
                                            unused.data(), unused.size());
  return options;
}

PartitionList partition_list(std::span<const TopicPartition> partitions, int64_t offset) {
  PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(partitions.size())));
  for (const auto& [topic, partition] : partitions) {
    rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), partition)->offset = offset;
  }
  return list;
}

PartitionList offset_list(std::span<const Checkpoint> offsets) {
  PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const auto& [id, offset, metadata] : offsets) {
    rd_kafka_topic_partition_t* entry = rd_kafka_topic_partition_list_add(list.get(), id.topic.c_str(), id.partition);
    entry->offset = offset;
    entry->metadata = strdup(metadata.c_str());
    entry->metadata_size = metadata.size();
  }
  return list;
}

std::set<std::string> topics_of(const Client& client, const Subscription& subscription) {
  if (!subscription.pattern) return {subscription.topics.begin(), subscription.topics.end()};
  std::set<std::string> names = list_topics(client);
  std::erase_if(names, [&](const std::string& name) { return !subscription.pattern->matches(name); });
  return names;
}

int count_brokers(const Client& client) {
  const KafkaEvent reply = describe_cluster(client, {});
  return static_cast<int>(
      results(rd_kafka_DescribeCluster_result_nodes, rd_kafka_event_DescribeCluster_result(reply.get())).size());
}

std::string topic_setting(const Client& client, const std::string& topic, std::string_view key) {
  const std::string action = "read the settings of the topic " + topic;
  const Owned<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> resource(
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
  const KafkaEvent reply = client.await(action, {}, [&](rd_kafka_queue_t* reply_to) {
    auto* only = resource.get();
    rd_kafka_DescribeConfigs(client.raw(), &only, 1, timely(client).get(), reply_to);
  });
  for (const auto* found :
       results(rd_kafka_DescribeConfigs_result_resources, rd_kafka_event_DescribeConfigs_result(reply.get()))) {
    client.check(rd_kafka_ConfigResource_error(found), action);
    for (const auto* entry : results(rd_kafka_ConfigResource_configs, found)) {
      if (rd_kafka_ConfigEntry_name(entry) == key) return rd_kafka_ConfigEntry_value(entry);
    }
  }
  return "";
}

std::set<std::string> list_topics(const Client& client) {
  const rd_kafka_metadata_t* raw = nullptr;
  client.check(rd_kafka_metadata(client.raw(), 1, nullptr, &raw, static_cast<int>(Client::request_timeout.count())),
               "list topics");
  const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(raw);
  std::set<std::string> names;
  for (const rd_kafka_metadata_topic_t& topic : std::span(raw->topics, raw->topic_cnt)) {
    const std::string_view name = topic.topic;
    if (name != "__consumer_offsets" && name != "__transaction_state" && name != "__share_group_state") {
      names.emplace(name);
    }
  }
  return names;
}

Topics describe_topics(const Client& client, const std::set<std::string>& names, const std::stop_token& stop) {
  if (names.empty()) return {};
  std::vector<const char*> raw_names;
  for (const std::string& name : names) raw_names.push_back(name.c_str());
  const Owned<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> collection(
      rd_kafka_TopicCollection_of_topic_names(raw_names.data(), raw_names.size()));
  const KafkaEvent reply = client.await("look up topics", stop, [&](rd_kafka_queue_t* reply_to) {
    rd_kafka_DescribeTopics(client.raw(), collection.get(), timely(client).get(), reply_to);
  });
  Topics topics;
  for (const auto* topic :
       results(rd_kafka_DescribeTopics_result_topics, rd_kafka_event_DescribeTopics_result(reply.get()))) {
    const std::string name = rd_kafka_TopicDescription_name(topic);
    const rd_kafka_resp_err_t code = rd_kafka_error_code(rd_kafka_TopicDescription_error(topic));
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) continue;
    client.check(code, "look up the topic " + name);
    topics[name] = {rd_kafka_Uuid_base64str(rd_kafka_TopicDescription_topic_id(topic)),
                    results(rd_kafka_TopicDescription_partitions, topic).size()};
  }
  return topics;
}

std::map<TopicPartition, int64_t> list_offsets(const Client& client, std::span<const TopicPartition> partitions,
                                               rd_kafka_OffsetSpec_t which, const std::stop_token& stop) {
  const KafkaEvent reply = client.await("list offsets", stop, [&](rd_kafka_queue_t* reply_to) {
    rd_kafka_ListOffsets(client.raw(), partition_list(partitions, which).get(), timely(client).get(), reply_to);
  });
  std::map<TopicPartition, int64_t> offsets;
  for (const auto* info : results(rd_kafka_ListOffsets_result_infos, rd_kafka_event_ListOffsets_result(reply.get()))) {
    const rd_kafka_topic_partition_t* entry = rd_kafka_ListOffsetsResultInfo_topic_partition(info);
    client.check(entry->err, fmt::format("list the offsets of topic {}", entry->topic));
    if (entry->offset >= 0) offsets[{entry->topic, entry->partition}] = entry->offset;
  }
  if (offsets.size() != partitions.size()) client.check(RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE, "list offsets");
  return offsets;
}

void create_topic(const Client& client, const std::string& name, const TopicSpec& spec, const std::stop_token& stop) {
  // Asking first spares a user who may write to the topic, but not create topics.
  if (!describe_topics(client, {name}, stop).empty()) return;
  const std::string action = "create the topic " + name;
  std::array<char, 512> error{};
  const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> topic(
      rd_kafka_NewTopic_new(name.c_str(), spec.partitions, spec.replicas, error.data(), error.size()));
  if (!topic) client.check(RD_KAFKA_RESP_ERR__INVALID_ARG, action, error.data());
  for (const auto& [key, value] : spec.settings) rd_kafka_NewTopic_set_config(topic.get(), key.c_str(), value.c_str());
  const KafkaEvent reply = client.await(action, stop, [&](rd_kafka_queue_t* reply_to) {
    rd_kafka_NewTopic_t* only = topic.get();
    rd_kafka_CreateTopics(client.raw(), &only, 1, timely(client).get(), reply_to);
  });
  for (const auto* result :
       results(rd_kafka_CreateTopics_result_topics, rd_kafka_event_CreateTopics_result(reply.get()))) {
    const rd_kafka_resp_err_t code = rd_kafka_topic_result_error(result);
    if (code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) return;
    const char* detail = rd_kafka_topic_result_error_string(result);
    client.check(code, action, detail != nullptr ? detail : "");
  }
  client.monitor().log(Level::info, "Created the topic " + name);
}

std::optional<std::string> await_cluster_id(const Config& admin, Monitor& monitor, const std::stop_token& stop) {
  const Client client(RD_KAFKA_PRODUCER, admin_settings(admin), 0, monitor);
  while (!stop.stop_requested()) {
    try {
      const KafkaEvent reply = describe_cluster(client, stop);
      const char* id = rd_kafka_DescribeCluster_result_cluster_id(rd_kafka_event_DescribeCluster_result(reply.get()));
      return id != nullptr ? id : "";
    } catch (const Error& error) {
      if (error.status() == GRAFT_FATAL) throw;
      system_clock().sleep(Millis(1000), stop);
    }
  }
  return std::nullopt;
}

}  // namespace graft::core
