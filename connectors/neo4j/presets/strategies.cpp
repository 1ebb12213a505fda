#include "strategies.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace graft::neo4j {

Strategies::Strategies(const Settings& own, const Settings& common, Translation& native, NativeOptions values)
    : own_(own),
      native_(native),
      values_(std::move(values)),
      listed_(common.list("topics")),
      knows_topics_(!listed_.empty() && common.text("transforms").empty()) {
  native_.set("sink", "neo4j", "connector.class");
  for (const NativeOption& option : values_) native_.set(fmt::format("sink.{}", option.name), option.value);
}

// False if the strategy is not to be used: configs keep keys for topics that they no longer list.
bool Strategies::assign(std::string_view topic, std::string_view key) {
  if (knows_topics_ && !std::ranges::contains(listed_, topic)) return false;
  const auto [earlier, is_first] = key_by_topic_.emplace(topic, key);
  if (earlier->second != key) {
    own_.complain(key, fmt::format("the topic {} also has a strategy in {}: keep one", topic, earlier->second));
  }
  return is_first;
}

void Strategies::set_decoder(std::string_view topic, std::string_view key, std::string_view decoder,
                             NativeOptions options) {
  native_.set(fmt::format("topic.{}.decoder", topic), decoder, key);
  options.insert(options.end(), values_.begin(), values_.end());
  for (const auto& [name, value, origin] : options) {
    native_.set(fmt::format("topic.{}.decoder.{}", topic, name), value, origin.empty() ? key : origin);
  }
}

void Strategies::add_templates(std::string_view prefix) {
  for (const Setting& setting : own_.all()) {
    const std::string_view key = view(setting.key);
    if (!key.starts_with(prefix) || setting.value.size == 0 || !assign(key.substr(prefix.size()), key)) continue;
    native_.set(fmt::format("topic.{}.sink.template", key.substr(prefix.size())), view(setting.value), key);
  }
}

void Strategies::add_patterns(std::string_view prefix, const NativeOptions& options) {
  for (const Setting& setting : own_.all()) {
    const std::string_view key = view(setting.key);
    if (!key.starts_with(prefix) || setting.value.size == 0 || !assign(key.substr(prefix.size()), key)) continue;
    NativeOptions all = options;
    all.push_back({"pattern", view(setting.value)});
    set_decoder(key.substr(prefix.size()), key, "pattern", all);
  }
}

void Strategies::add_listed(std::string_view key, std::string_view decoder, const NativeOptions& options) {
  // One generation parts topics with semicolons and the other with commas. No topic's name holds either.
  for (std::string_view rest = own_.text(key); !rest.empty();) {
    const std::string_view topic = rest.substr(0, rest.find_first_of(",; \t\r\n"));
    rest.remove_prefix(std::min(rest.size(), topic.size() + 1));
    if (!topic.empty() && assign(topic, key)) set_decoder(topic, key, decoder, options);
  }
}

void Strategies::finish(std::string_view template_prefix, std::string_view others) {
  native_.set("sink.template.key", fmt::format("{}*, or {}", template_prefix, others));
  if (!knows_topics_ && !key_by_topic_.empty()) return;
  for (const std::string_view topic : listed_.empty() ? std::vector<std::string_view>{"<topic>"} : listed_) {
    if (key_by_topic_.contains(topic)) continue;
    own_.complain(listed_.empty() ? "topics.regex" : "topics",
                  fmt::format("the topic {0} has no strategy: set {1}{0}, or {2}", topic, template_prefix, others));
  }
}

}  // namespace graft::neo4j
