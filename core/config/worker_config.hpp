// The worker's own settings, from a Kafka Connect worker file.
#pragma once

#include <memory>

#include "core/base/clock.hpp"
#include "core/config/providers.hpp"

namespace graft::core {

struct RestConfig;

Options worker_options();

struct InvalidWorkerConfig : std::invalid_argument {
  InvalidWorkerConfig(std::vector<Problem> all, std::vector<std::string> ignored)
      : std::invalid_argument(describe(all)), problems(std::move(all)), ignored_keys(std::move(ignored)) {}

  std::vector<Problem> problems;
  std::vector<std::string> ignored_keys;
};

// Of a worker that shares its connectors with others, through Kafka.
struct ClusterConfig {
  std::string group;
  std::string config_topic;
  std::string offset_topic;
  std::string status_topic;
  std::map<std::string, int> replicas;  // by topic, where the file says
  int slots = 0;                        // the partitions of a new offset topic
  bool is_exactly_once = true;
  Config clients;
  Config membership;  // more keys for the client that joins the group
};

struct WorkerConfig {
  // Throws InvalidWorkerConfig.
  explicit WorkerConfig(const Config& typed = {});

  Providers providers;
  Config resolved;
  std::vector<std::string> warnings;
  std::vector<std::string> ignored_keys;

  std::shared_ptr<const RestConfig> rest;
  bool masks_secrets = true;
  std::vector<std::string> plugin_path;
  std::filesystem::path state_folder;
  std::string log_level;
  bool logs_json = false;
  Millis offset_flush_interval{};
  Millis shutdown_timeout{};
  bool creates_topics = true;
  bool tracks_topics = true;
  bool allows_topics_reset = true;
  std::optional<ClusterConfig> cluster;
  std::optional<std::vector<std::string>> overridable_client_keys;

  // key.converter, value.converter and header.converter, with the keys under them.
  Config converters;
  // Kafka's client keys, under their Java or librdkafka names.
  Config consumer;
  Config producer;
  Config admin;
};

}  // namespace graft::core
