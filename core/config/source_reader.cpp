#include "core/config/source_reader.hpp"

#include "core/base/text.hpp"

namespace graft::core {
namespace {

std::vector<Regex> read_patterns(const OwnedSetting* list, OptionCheck& check) {
  std::vector<Regex> patterns;
  if (list == nullptr) return patterns;
  try {
    for (const std::string& pattern : split_list(list->value)) patterns.emplace_back(pattern);
  } catch (const std::invalid_argument& error) {
    check.complain_invalid(*list->origin, error.what());
  }
  return patterns;
}

TopicGroup read_group(const TypedConfig& config, const std::string& name, TopicSpec spec, OptionCheck& check) {
  const Values values =
      check.read(config, "topic.creation." + name + ".",
                 {Option::integer("partitions", "Of a new topic; -1 for the broker's default.").minimum("-1"),
                  Option::integer("replication.factor", "Of a new topic; -1 for the broker's default.").minimum("-1"),
                  Option::list("include", "Regular expressions for the group's topics."),
                  Option::list("exclude", "Regular expressions for topics that are not the group's."),
                  Option::text("*", "A setting of a new topic, such as cleanup.policy.")});
  if (values.find("partitions") != nullptr) spec.partitions = static_cast<int>(values.integer("partitions"));
  if (values.find("replication.factor") != nullptr)
    spec.replicas = static_cast<int>(values.integer("replication.factor"));
  spec.settings = values.under("");
  for (const char* own : {"partitions", "replication.factor", "include", "exclude"}) spec.settings.erase(own);
  return {read_patterns(values.find("include"), check), read_patterns(values.find("exclude"), check), std::move(spec)};
}

}  // namespace

SourcePlan read_source(const TypedConfig& config, const Values& common, ChainReader& reader) {
  OptionCheck& check = reader.check();
  const Values values = check.read(config, "", {Option::text("source", "Where records come from.").required()});
  SourcePlan plan{reader.plugin(config, GRAFT_SOURCE, values.find("source"), "source."),
                  reader.chain(config, Direction::to_kafka)};
  const TopicSpec fallback = read_group(config, "default", {}, check).spec;
  for (const std::string& name : split_list(common.text("topic.creation.groups"))) {
    if (name != "default") plan.topic_groups.push_back(read_group(config, name, fallback, check));
  }
  plan.topic_groups.push_back({{Regex(".*")}, {}, fallback});
  return plan;
}

}  // namespace graft::core
