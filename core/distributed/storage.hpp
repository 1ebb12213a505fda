// The three topics in which workers keep their state. Only the first partition of each holds records.
//
// A key is a JSON array of texts: "graft-1", the record's kind, and what it is about. A value is a JSON object.
#pragma once

#include "core/base/json.hpp"
#include "core/config/worker_config.hpp"
#include "core/kafka/clients.hpp"
#include "core/kafka/topic_reader.hpp"

namespace graft::core {

// The kind comes first.
using StorageKey = std::vector<std::string>;
std::string encode_key(const StorageKey& key);

class Storage {
 public:
  // The value of a tombstone is null.
  using Listener = std::function<void(const StorageKey& key, const rapidjson::Value& value)>;

  // Waits for Kafka, and creates the topics that are missing. Throws if one could lose records, or is not Graft's.
  Storage(ClusterConfig config, const Redactor& redactor);

  const ClusterConfig& config() const { return config_; }
  // The partitions of the offset topic, as last seen.
  int count_slots();
  TaskContext context() { return {plan_, monitor_, system_clock()}; }

  // Its listener is given only records of Graft's; any other ends the reading with an error.
  std::unique_ptr<TopicReader> follow(const std::string& topic, Listener listener);
  // Until the reader has heard all that has been sent to its topic.
  void catch_up(TopicReader& reader, const std::string& topic, Millis patience, const std::stop_token& stop = {});

  // Its transactions end when another takes the name.
  std::unique_ptr<Producer> take_over(const std::string& name, const std::stop_token& stop);
  std::string transactional_id(const std::string& name) const { return config_.group + "-" + name; }

 private:
  int prepare(const std::string& topic, int partitions);

  ClusterConfig config_;
  ConnectorPlan plan_;
  Monitor monitor_;
  Client client_;
  int slots_ = 0;
};

}  // namespace graft::core
