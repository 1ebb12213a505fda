#include "core/distributed/storage.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/cluster/stored_json.hpp"
#include "core/kafka/admin.hpp"

namespace graft::core {
namespace {

constexpr std::string_view format_tag = "graft-1";
constexpr int usual_replicas = 3;

Error foreign(const std::string& topic) {
  return fatal(fmt::format(
      "The topic {} holds records that this Graft cannot read. A Java worker or a newer Graft may have written them. "
      "Name new storage topics, and move the connectors as docs/migration.md says",
      topic));
}

StorageKey decode_key(std::string_view text) {
  const rapidjson::Document parts = parse_json(text);
  if (!parts.IsArray() || parts.Size() < 3 || required_string(parts[0]) != format_tag) {
    throw std::invalid_argument("not of this format");
  }
  StorageKey key;
  std::transform(parts.Begin() + 1, parts.End(), std::back_inserter(key), required_string);
  return key;
}

ConnectorPlan plan_of(const ClusterConfig& config) {
  return {
      .name = config.group, .memory_budget = size_t{64} << 20U, .producer = config.clients, .admin = config.clients};
}

}  // namespace

std::string encode_key(const StorageKey& key) {
  StorageKey tagged = key;
  tagged.emplace(tagged.begin(), format_tag);
  JsonWriter json;
  json.array(tagged);
  return json.text();
}

Storage::Storage(ClusterConfig config, const Redactor& redactor)
    : config_(std::move(config)),
      plan_(plan_of(config_)),
      monitor_({config_.group}, redactor),
      client_(RD_KAFKA_PRODUCER, admin_settings(config_.clients), 0, monitor_) {
  Backoff(context(), Waiter::kafka).persist({}, [&] {
    prepare(config_.config_topic, 1);
    prepare(config_.status_topic, 1);
    slots_ = prepare(config_.offset_topic, config_.slots);
  });
}

int Storage::count_slots() {
  try {
    for (const auto& [name, facts] : describe_topics(client_, {config_.offset_topic}, {}))
      slots_ = static_cast<int>(facts.partitions);
  } catch (const Error& error) {
    monitor_.log(Level::warning, error.what());
  }
  return slots_;
}

int Storage::prepare(const std::string& topic, int partitions) {
  const int replicas =
      config_.replicas.contains(topic) ? config_.replicas.at(topic) : std::min(usual_replicas, count_brokers(client_));
  // Only closed segments are compacted, and a reader starts at the beginning.
  create_topic(client_, topic, {partitions, replicas, {{"cleanup.policy", "compact"}, {"segment.bytes", "8388608"}}},
               {});
  if (const std::string policy = topic_setting(client_, topic, "cleanup.policy"); policy != "compact") {
    throw fatal(
        fmt::format("The topic {} has cleanup.policy={}, so Kafka would delete the workers' state. Set it to compact",
                    topic, policy));
  }
  const Topics found = describe_topics(client_, {topic}, {});
  if (found.empty()) throw retry(fmt::format("Kafka does not show the new topic {} yet", topic));
  std::vector<TopicPartition> others;
  for (size_t index = 1; index < found.at(topic).partitions; ++index)
    others.push_back({topic, static_cast<int32_t>(index)});
  if (others.empty()) return 1;
  for (const auto& [id, end] : list_offsets(client_, others, RD_KAFKA_OFFSET_SPEC_LATEST, {})) {
    if (end > 0) throw foreign(topic);
  }
  return static_cast<int>(others.size()) + 1;
}

std::unique_ptr<TopicReader> Storage::follow(const std::string& topic, Listener listener) {
  const auto decode = [topic, listener = std::move(listener)](std::string_view key, std::string_view value) {
    try {
      listener(decode_key(key), value.empty() ? rapidjson::Document() : parse_json(value));
    } catch (const std::invalid_argument&) {
      throw foreign(topic);
    }
  };
  return std::make_unique<TopicReader>(overlaid(config_.clients, {{"group.id", config_.group}}), topic, monitor_,
                                       decode);
}

void Storage::catch_up(TopicReader& reader, const std::string& topic, Millis patience, const std::stop_token& stop) {
  const TopicPartition first{topic, 0};
  reader.await(list_offsets(client_, {&first, 1}, RD_KAFKA_OFFSET_SPEC_LATEST, stop).at(first), patience, stop);
}

std::unique_ptr<Producer> Storage::take_over(const std::string& name, const std::stop_token& stop) {
  auto producer = make_producer(context(), "graft-worker", Waiter::kafka, {transactional_id(name), true});
  producer->fence_predecessors(stop);
  return producer;
}

}  // namespace graft::core
