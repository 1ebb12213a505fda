#include "core/config/sink_reader.hpp"

#include <fmt/format.h>

#include <array>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

constexpr std::string_view override_prefix = "topic.";

bool is_overridable(std::string_view key) {
  constexpr std::array<std::string_view, 7> roots{
      "decoder", "sink", "transforms", "predicates", "key.converter", "value.converter", "header.converter"};
  return std::ranges::any_of(roots, [&](std::string_view root) {
    return key.starts_with(root) && (key.size() == root.size() || key[root.size()] == '.');
  });
}

// Topic names hold dots too. A listed topic settles where the name in topic.<name>.<key> ends; else the shortest does.
std::string overridden_topic(std::string_view key, const std::vector<std::string>& listed) {
  if (!key.starts_with(override_prefix)) return "";
  key.remove_prefix(override_prefix.size());
  std::string topic;
  for (size_t dot = key.find('.'); dot != std::string_view::npos; dot = key.find('.', dot + 1)) {
    if (is_overridable(key.substr(dot + 1)) && (topic.empty() || std::ranges::contains(listed, key.substr(0, dot)))) {
      topic = key.substr(0, dot);
    }
  }
  return topic;
}

std::string override_key(std::string_view topic, std::string_view key) {
  return fmt::format("{}{}.{}", override_prefix, topic, key);
}

bool is_topic_name(std::string_view name) {
  static const Regex legal("[a-zA-Z0-9._-]{1,249}");
  return legal.matches(name);
}

Subscription read_subscription(const Values& common, OptionCheck& check) {
  Subscription subscription{split_list(common.text("topics"))};
  const std::string pattern = common.text("topics.regex");
  if (subscription.topics.empty() == pattern.empty()) {
    check.complain("topics", R"(Must configure exactly one of "topics" and "topics.regex".)");
  }
  try {
    if (!pattern.empty()) subscription.pattern = Regex(pattern);
  } catch (const std::invalid_argument& error) {
    check.complain_invalid("topics.regex", error.what());
  }
  const auto check_name = [&](const std::string& key, const std::string& topic) {
    if (is_topic_name(topic)) return;
    check.complain_invalid(
        key, fmt::format("\"{}\" is no topic name: those have only letters, digits, '.', '_' and '-'.", topic));
  };
  for (const std::string& topic : subscription.topics) check_name("topics", topic);

  const std::string key = "errors.deadletterqueue.topic.name";
  if (const std::string dead_letters = common.text(key); !dead_letters.empty()) {
    check_name(key, dead_letters);
    if (std::ranges::contains(subscription.topics, dead_letters) ||
        (subscription.pattern && subscription.pattern->matches(dead_letters))) {
      check.complain_invalid(key, "the connector would consume its own dead letters.");
    }
  }
  return subscription;
}

class SinkReader {
 public:
  SinkReader(const TypedConfig& config, const Values& common, ChainReader& reader)
      : config_(config), reader_(reader), check_(reader.check()), may_merge_(common.text("ordering") == "source") {
    plan_.merge_wait = Millis(common.integer("ordering.wait.ms"));
    plan_.subscription = read_subscription(common, check_);
    plan_.batch_max_records = common.integer("batch.max.records");
    plan_.stores_positions = common.text("delivery.guarantee") == "exactly_once";
    for (const auto& [key, typed] : config) {
      if (key.ends_with("transforms") && !trim(typed.value).empty()) may_reroute_ = true;
      const std::string topic = overridden_topic(key, listed());
      if (!topic.empty()) overrides_[topic].emplace(key.substr(override_key(topic, "").size()), typed);
    }
  }

  SinkPlan read() && {
    const auto is_overridden = [&](const std::string& topic) { return overrides_.contains(topic); };
    if (may_reroute_ || listed().empty() || !std::ranges::all_of(listed(), is_overridden)) {
      plan_.topics[""] = read_topic(config_);
    }
    for (const auto& [topic, own] : overrides_) {
      TypedConfig view = own;
      view.insert(config_.begin(), config_.end());
      plan_.topics[topic] = read_topic(view);
    }
    // Otherwise the topics that reach the sink are known only when records come.
    if (!may_reroute_) {
      for (const std::string& topic : listed()) check_records_are_taken(topic);
    }
    declare_overrides();
    return std::move(plan_);
  }

 private:
  const std::vector<std::string>& listed() const { return plan_.subscription.topics; }

  TopicPlan read_topic(const TypedConfig& view) {
    const Values values =
        check_.read(view, "",
                    {Option::text("decoder", "Turns records into graph changes; `none` for no decoder."),
                     Option::text("sink", "Where records or graph changes go.").required()});
    TopicPlan topic{reader_.chain(view, Direction::from_kafka)};
    if (const std::string decoder = values.text("decoder"); !decoder.empty() && decoder != "none") {
      topic.decoder = reader_.declared(view, GRAFT_DECODER, values.find("decoder"), "decoder.");
      if ((reader_.judge(*topic.decoder, "decoder.") & GRAFT_SOURCE_ORDER) != 0) plan_.merges_partitions = may_merge_;
    }
    const PluginConfig sink = with_all_topics(reader_.declared(view, GRAFT_SINK, values.find("sink"), "sink."));
    topic.sink = std::ranges::find(plan_.sinks, sink) - plan_.sinks.begin();
    if (topic.sink == plan_.sinks.size()) {
      plan_.sinks.push_back(sink);
      reader_.judge(sink, "sink.");
    }
    if (topic.decoder && sink.plugin != nullptr && !sink.plugin->has(GRAFT_TAKES_CHANGES)) {
      check_.complain_invalid(*values.find("decoder")->origin,
                              fmt::format("the sink \"{}\" takes records, not graph changes.", sink.plugin->name()));
    }
    return topic;
  }

  // One instance is given every topic's value of a per-topic option, so that it can keep rerouted records in order.
  PluginConfig with_all_topics(PluginConfig sink) {
    if (sink.plugin == nullptr) return sink;
    std::vector<graft_option> per_topic = sink.plugin->options;
    std::erase_if(per_topic, [](const graft_option& option) { return (option.flags & GRAFT_PER_TOPIC) == 0; });
    std::erase_if(sink.settings, [&](const OwnedSetting& setting) {
      return std::ranges::any_of(per_topic, [&](const auto& option) { return is_option_for(option, setting.key); });
    });
    const Values shared = check_.read(config_, "sink.", per_topic);
    sink.settings.insert(sink.settings.end(), shared.all().begin(), shared.all().end());
    for (const auto& [topic, own] : overrides_) {
      const Values values = check_.read(own, "sink.", per_topic);
      for (const OwnedSetting& setting : values.all()) {
        if (setting.origin) sink.settings.push_back({override_key(topic, setting.key), setting.value, setting.origin});
      }
    }
    return sink;
  }

  void check_records_are_taken(const std::string& topic) {
    const TopicPlan& plan = plan_.topics.at(plan_.topics.contains(topic) ? topic : "");
    const PluginConfig& sink = plan_.sinks[plan.sink];
    if (plan.decoder || sink.plugin == nullptr) return;
    if (!sink.plugin->has(GRAFT_TAKES_RECORDS)) check_.complain_missing("decoder");
    const Values values(sink.settings);
    for (const graft_option& option : sink.plugin->options) {
      constexpr uint32_t needed = GRAFT_REQUIRED | GRAFT_PER_TOPIC;
      if ((option.flags & needed) == needed && values.find(option.name) == nullptr &&
          values.find(override_key(topic, option.name)) == nullptr) {
        check_.complain_missing(fmt::format("sink.{}", option.name),
                                fmt::format(R"(The topic "{}" needs it, or a "decoder".)", topic));
      }
    }
  }

  void declare_overrides() {
    std::set<std::string> topics(listed().begin(), listed().end());
    for (const auto& [topic, own] : overrides_) {
      const bool is_consumed = plan_.subscription.pattern || std::ranges::contains(listed(), topic);
      // A preset's config may carry keys for topics that it no longer lists.
      const auto& [key, typed] = *own.begin();
      if (!is_consumed && !may_reroute_ && !listed().empty() && typed.origin == override_key(topic, key)) {
        check_.complain_invalid(typed.origin, fmt::format("\"{}\" is not among the connector's topics.{}", topic,
                                                          suggestion(topic, listed())));
      }
      topics.insert(topic);
    }
    for (const auto& [key, typed] : config_) {
      for (const std::string& topic : topics) {
        if (!key.starts_with(override_key(topic, ""))) continue;
        for (const Definition& definition : check_.definitions()) {
          if (is_overridable(definition.key)) check_.declare(override_key(topic, definition.key));
        }
      }
    }
  }

  const TypedConfig& config_;
  ChainReader& reader_;
  OptionCheck& check_;
  std::map<std::string, TypedConfig> overrides_;
  bool may_merge_;
  bool may_reroute_ = false;
  SinkPlan plan_;
};

}  // namespace

SinkPlan read_sink(const TypedConfig& config, const Values& common, ChainReader& reader) {
  return SinkReader(config, common, reader).read();
}

}  // namespace graft::core
