#include "core/config/cluster_config.hpp"

#include <array>

namespace graft::core {

Options cluster_options() {
  constexpr const char* replicas =
      "Of that topic, if it is created; -1 for the broker's default. If unset, 3, or as many as there are brokers.";
  return {
      Option::text("group.id", "Workers with the same one share their connectors. It needs the three storage topics."),
      Option::text("config.storage.topic", "The compacted topic that holds the connectors."),
      Option::text("offset.storage.topic", "The compacted topic that holds the offsets of sources."),
      Option::text("status.storage.topic", "The compacted topic that holds the status of tasks."),
      Option::integer("config.storage.replication.factor", replicas).minimum("-1"),
      Option::integer("offset.storage.replication.factor", replicas).minimum("-1"),
      Option::integer("status.storage.replication.factor", replicas).minimum("-1"),
      Option::integer("offset.storage.partitions", "Of that topic, if it is created: the most workers that get tasks.")
          .fallback("25")
          .minimum("-1"),
      Option::duration("session.timeout.ms", "How long a silent worker keeps its tasks.").fallback("10s").minimum("1"),
      Option::duration("heartbeat.interval.ms", "How often a worker reports to its group.").fallback("1s").minimum("1"),
      Option::text("exactly.once.source.support",
                   "Whether a source commits its records and offsets in one transaction.")
          .choices("enabled,preparing,disabled")
          .fallback("enabled")};
}

std::optional<ClusterConfig> read_cluster(const Values& values, Config clients, OptionCheck& check) {
  constexpr std::array keys{"group.id", "config.storage.topic", "offset.storage.topic", "status.storage.topic"};
  const auto is_unset = [&](const char* key) { return values.text(key).empty(); };
  if (std::ranges::all_of(keys, is_unset)) return std::nullopt;
  for (const char* key : keys) {
    if (is_unset(key))
      check.complain_missing(key, "Workers share their connectors through group.id and three storage topics.");
  }
  ClusterConfig cluster{
      .group = values.text(keys[0]),
      .config_topic = values.text(keys[1]),
      .offset_topic = values.text(keys[2]),
      .status_topic = values.text(keys[3]),
      .slots = static_cast<int>(std::min<int64_t>(values.integer("offset.storage.partitions"), INT32_MAX)),
      .is_exactly_once = values.text("exactly.once.source.support") == "enabled",
      .clients = std::move(clients)};
  for (const char* key : {"group.id", "session.timeout.ms", "heartbeat.interval.ms"})
    cluster.membership[key] = values.text(key);
  std::set<std::string> topics;
  for (const std::string kind : {"config", "offset", "status"}) {
    const std::string topic = values.text(kind + ".storage.topic");
    if (!topic.empty() && !topics.insert(topic).second) {
      check.complain_invalid(kind + ".storage.topic", "each kind of storage needs a topic of its own.");
    }
    if (const std::string key = kind + ".storage.replication.factor"; values.find(key) != nullptr) {
      cluster.replicas[topic] = static_cast<int>(std::min<int64_t>(values.integer(key), INT16_MAX));
    }
  }
  return cluster;
}

bool shares_transactions(const std::optional<ClusterConfig>& cluster, const Config& producer) {
  return cluster && cluster->is_exactly_once &&
         value_or(producer, "bootstrap.servers") == value_or(cluster->clients, "bootstrap.servers");
}

}  // namespace graft::core
