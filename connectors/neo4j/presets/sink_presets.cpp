#include "sink_presets.hpp"

#include <algorithm>

#include "keys.hpp"
#include "strategies.hpp"

namespace graft::neo4j {
namespace {

NativeOptions with(NativeOptions options, const NativeOption& one_more) {
  options.push_back(one_more);
  return options;
}

// The connectors erase the other properties of a relationship's ends by default. Here that takes an explicit false.
NativeOptions merge_options(const Settings& own, std::string_view nodes, std::string_view relationships,
                            std::string_view ends) {
  return {{"node.properties", own.boolean(nodes) ? "merge" : "replace"},
          {"relationship.properties", own.boolean(relationships) ? "merge" : "replace"},
          {"end.properties", own.is_set(ends) && !own.boolean(ends) ? "replace" : "merge"}};
}

constexpr Option batch_size(const char* key) {
  return Option::integer(key, "The most records in a transaction. Without it the size adapts.").minimum("1");
}
constexpr Option batch_timeout(const char* key) {
  return Option::duration(key, "The server ends a transaction that takes longer. 0 keeps its own limit.").minimum("0");
}
constexpr Option merges(const char* key) {
  return Option::boolean(key, "Whether patterns keep the properties that a record lacks.").fallback("false");
}
constexpr Option binding(const char* key, const char* variable) {
  return Option::text(key, "The name for this part of a record; empty for none.").fallback(variable);
}
constexpr Option id_label(const char* key) {
  return Option::text(key, "The label of nodes that are known by their source id.").fallback("SourceEvent");
}
constexpr Option id_property(const char* key) {
  return Option::text(key, "The property that holds the source id.").fallback("sourceId");
}

constexpr const char* template_doc = "The Cypher template for the topic that ends the key.";
constexpr const char* pattern_doc = "The pattern for the topic that ends the key.";
constexpr const char* cud_doc = "Topics of CUD operations.";
constexpr const char* schema_doc = "Topics of change events, matched by the source's constraints.";
constexpr const char* source_id_doc = "Topics of change events, matched by source id.";

}  // namespace

Options LegacySink::options() {
  return after_connection_keys(Generation::legacy,
                               {
                                   Option::text("neo4j.topic.cypher.*", template_doc),
                                   Option::text("neo4j.topic.cud", cud_doc),
                                   Option::text("neo4j.topic.cdc.schema", schema_doc),
                                   Option::text("neo4j.topic.cdc.sourceId", source_id_doc),
                                   id_label("neo4j.topic.cdc.sourceId.labelName"),
                                   id_property("neo4j.topic.cdc.sourceId.idName"),
                                   Option::text("neo4j.topic.pattern.node.*", pattern_doc),
                                   Option::text("neo4j.topic.pattern.relationship.*", pattern_doc),
                                   merges("neo4j.topic.pattern.merge.node.properties.enabled"),
                                   merges("neo4j.topic.pattern.merge.relationship.properties.enabled"),
                                   batch_size("neo4j.batch.size"),
                                   batch_timeout("neo4j.batch.timeout.msecs"),
                                   batch_timeout("neo4j.batch.timeout.msec"),
                                   without_effect("neo4j.batch.parallelize"),
                                   without_effect("neo4j.batch-size"),
                               });
}

void LegacySink::translate(const Settings& own, const Settings& common, Translation& native) {
  translate_connection(Generation::legacy, own, "sink.", native);
  copy_if_set(own, native,
              {{"neo4j.batch.size", "batch.max.records"},
               {"neo4j.batch.timeout.msec", "sink.transaction.timeout"},
               {"neo4j.batch.timeout.msecs", "sink.transaction.timeout"},
               {"neo4j.topic.cdc.sourceId.labelName", "sink.source.id.label"},
               {"neo4j.topic.cdc.sourceId.idName", "sink.source.id.property"}});

  Strategies strategies(own, common, native, {{"json.in.text", "required"}, {"named.types", "false"}});
  strategies.add_templates("neo4j.topic.cypher.");
  strategies.add_listed(
      "neo4j.topic.cud", "cud",
      {{"detach", "true"}, {"strict", "false"}, {"relationship.ids", "ignore"}, {"element.ids", "false"}});

  const NativeOptions events{{"properties", "replace"},
                             {"labels", "merge"},
                             {"parallel.relationships", "merge-all"},
                             {"streams.temporals", "text"}};
  strategies.add_listed("neo4j.topic.cdc.schema", "neo4j-cdc", with(events, {"strategy", "schema"}));
  strategies.add_listed("neo4j.topic.cdc.sourceId", "neo4j-cdc", with(events, {"strategy", "source-id"}));

  constexpr std::string_view relationships = "neo4j.topic.pattern.merge.relationship.properties.enabled";
  const NativeOptions patterns =
      merge_options(own, "neo4j.topic.pattern.merge.node.properties.enabled", relationships, relationships);
  strategies.add_patterns("neo4j.topic.pattern.node.", patterns);
  strategies.add_patterns("neo4j.topic.pattern.relationship.", patterns);
  strategies.finish("neo4j.topic.cypher.",
                    "a pattern in neo4j.topic.pattern.node.<topic> or neo4j.topic.pattern.relationship.<topic>, or "
                    "list it in neo4j.topic.cud, neo4j.topic.cdc.schema or neo4j.topic.cdc.sourceId");
}

Options CurrentSink::options() {
  return after_connection_keys(
      Generation::current,
      {
          Option::text("neo4j.cypher.topic.*", template_doc),
          Option::boolean("neo4j.cypher.bind-value-as-event", "Whether templates see the value as event.")
              .fallback("true"),
          binding("neo4j.cypher.bind-value-as", "__value"),
          binding("neo4j.cypher.bind-key-as", "__key"),
          binding("neo4j.cypher.bind-header-as", "__header"),
          binding("neo4j.cypher.bind-timestamp-as", "__timestamp"),
          Option::list("neo4j.cud.topics", cud_doc),
          Option::list("neo4j.cdc.schema.topics", schema_doc),
          Option::list("neo4j.cdc.source-id.topics", source_id_doc),
          id_label("neo4j.cdc.source-id.label-name"),
          id_property("neo4j.cdc.source-id.property-name"),
          Option::text("neo4j.pattern.topic.*", pattern_doc),
          Option::text("neo4j.pattern.node.topic.*", pattern_doc),
          Option::text("neo4j.pattern.relationship.topic.*", pattern_doc),
          merges("neo4j.pattern.merge-node-properties"),
          merges("neo4j.pattern.merge-relationship-properties"),
          merges("neo4j.pattern.node.merge-properties"),
          merges("neo4j.pattern.relationship.merge-properties"),
          binding("neo4j.pattern.bind-value-as", "__value"),
          binding("neo4j.pattern.bind-key-as", "__key"),
          binding("neo4j.pattern.bind-header-as", "__header"),
          binding("neo4j.pattern.bind-timestamp-as", "__timestamp"),
          Option::text("neo4j.eos-offset-label",
                       "The label of the nodes in which Neo4j's connector kept its offsets. "
                       "A task refuses to start at records that they show as written."),
          batch_size("neo4j.batch-size"),
          batch_timeout("neo4j.batch-timeout"),
          without_effect("neo4j.max-batched-queries"),
          without_effect("neo4j.batch.size"),
          without_effect("neo4j.batch.timeout"),
      });
}

void CurrentSink::translate(const Settings& own, const Settings& common, Translation& native) {
  translate_connection(Generation::current, own, "sink.", native);
  native.set("sink.tombstones", "run");
  copy_if_set(own, native,
              {{"neo4j.batch-size", "batch.max.records"},
               {"neo4j.batch-timeout", "sink.transaction.timeout"},
               {"neo4j.cdc.source-id.label-name", "sink.source.id.label"},
               {"neo4j.cdc.source-id.property-name", "sink.source.id.property"},
               {"neo4j.eos-offset-label", "sink.previous.offset.label"},
               {"neo4j.cypher.bind-value-as-event", "sink.bind.event"},
               {"neo4j.cypher.bind-value-as", "sink.bind.value"},
               {"neo4j.cypher.bind-key-as", "sink.bind.key"},
               {"neo4j.cypher.bind-header-as", "sink.bind.header"},
               {"neo4j.cypher.bind-timestamp-as", "sink.bind.timestamp"}});
  if (!own.text("neo4j.eos-offset-label").empty() && common.text("delivery.guarantee") == "at_least_once") {
    own.complain("neo4j.eos-offset-label",
                 "asks for each record once, which delivery.guarantee=at_least_once turns off");
  }

  Strategies strategies(own, common, native, {{"decimals", "text"}, {"json.in.text", "any"}});
  strategies.add_templates("neo4j.cypher.topic.");
  strategies.add_listed("neo4j.cud.topics", "cud", {{"relationship.matches", "one"}});

  const NativeOptions events{{"properties", "diff"},
                             {"labels", "merge"},
                             {"keys", "all"},
                             {"ends", "match"},
                             {"parallel.relationships", "merge-equal"},
                             {"streams.temporals", "text"}};
  strategies.add_listed("neo4j.cdc.schema.topics", "neo4j-cdc", with(events, {"strategy", "schema"}));
  strategies.add_listed("neo4j.cdc.source-id.topics", "neo4j-cdc", with(events, {"strategy", "source-id"}));

  // The release candidates of 5.1 spelt these keys otherwise.
  const auto spelling = [&](std::string_view key, std::string_view older) { return own.is_set(key) ? key : older; };
  const auto nodes = spelling("neo4j.pattern.merge-node-properties", "neo4j.pattern.node.merge-properties");
  const auto relationships =
      spelling("neo4j.pattern.merge-relationship-properties", "neo4j.pattern.relationship.merge-properties");
  NativeOptions patterns = with(merge_options(own, nodes, relationships, nodes), {"relationship.matches", "one"});
  for (const auto& [key, option] : {std::pair{"neo4j.pattern.bind-value-as", "bind.value"},
                                    {"neo4j.pattern.bind-key-as", "bind.key"},
                                    {"neo4j.pattern.bind-header-as", "bind.header"},
                                    {"neo4j.pattern.bind-timestamp-as", "bind.timestamp"}}) {
    if (own.is_set(key)) patterns.push_back({option, own.text(key), key});
  }
  for (const char* prefix :
       {"neo4j.pattern.topic.", "neo4j.pattern.node.topic.", "neo4j.pattern.relationship.topic."}) {
    strategies.add_patterns(prefix, patterns);
  }
  strategies.finish("neo4j.cypher.topic.",
                    "a pattern in neo4j.pattern.topic.<topic>, or list it in neo4j.cud.topics, "
                    "neo4j.cdc.schema.topics or neo4j.cdc.source-id.topics");
}

}  // namespace graft::neo4j
