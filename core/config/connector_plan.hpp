// What a valid connector config comes to: all that its tasks need, with presets and overrides applied.
#pragma once

#include "core/base/clock.hpp"
#include "core/base/redactor.hpp"
#include "core/base/regex.hpp"
#include "core/config/config.hpp"
#include "core/plugin/plugin.hpp"

namespace graft::core {

struct TransformPlan {
  PluginConfig transform;
  std::optional<PluginConfig> predicate;
  bool negate = false;
  std::string alias;
};

struct ChainPlan {
  PluginConfig key_converter;
  PluginConfig value_converter;
  PluginConfig header_converter;
  std::vector<TransformPlan> transforms;
};

struct ErrorPlan {
  bool tolerates = false;
  Millis retry_timeout{0};  // negative for ever
  Millis longest_delay{5000};
  bool logs = false;
  bool logs_places = false;
  std::string dead_letter_topic;
  int dead_letter_replicas = -1;
  bool adds_context_headers = false;
};

// Chain and sink go by the topic consumed, the decoder by the topic after transforms.
struct TopicPlan {
  ChainPlan chain;
  std::optional<PluginConfig> decoder;
  size_t sink = 0;
};

struct Subscription {
  std::vector<std::string> topics;
  std::optional<Regex> pattern;
};

struct SinkPlan {
  Subscription subscription;
  // The entry with the empty name, where one is needed, serves every other topic.
  std::map<std::string, TopicPlan, std::less<>> topics;
  std::vector<PluginConfig> sinks;
  size_t batch_max_records = 0;
  bool stores_positions = true;
  // Whether partitions whose decoder declares source order are merged by it, in one task.
  bool merges_partitions = false;
  Millis merge_wait{};
};

struct TopicSpec {
  int partitions = 1;
  int replicas = -1;  // the broker's default
  Config settings;
};

struct TopicGroup {
  std::vector<Regex> included;
  std::vector<Regex> excluded;
  TopicSpec spec;
};

struct SourcePlan {
  PluginConfig source;
  ChainPlan chain;
  // For creating missing topics: the first that matches counts, and without any none is created.
  std::vector<TopicGroup> topic_groups;
};

struct ConnectorPlan {
  std::string name;
  int tasks = 1;
  size_t memory_budget = 0;
  ErrorPlan errors;
  Config consumer;
  Config producer;
  Config admin;
  Redactor redactor;
  std::vector<std::string> notices;
  std::variant<SinkPlan, SourcePlan> flow;
};

}  // namespace graft::core
