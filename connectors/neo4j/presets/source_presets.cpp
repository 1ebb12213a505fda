#include "source_presets.hpp"

#include <string>

#include "keys.hpp"

namespace graft::neo4j {
namespace {

// Returns whether there were any.
bool copy_topics(const Settings& own, std::string_view prefix, Translation& native) {
  bool has_any = false;
  for (const Setting& setting : own.all()) {
    const std::string_view key = view(setting.key);
    if (!key.starts_with(prefix)) continue;
    native.set("source.topic." + std::string(key.substr(prefix.size())), view(setting.value), key);
    has_any = true;
  }
  return has_any;
}

void translate_cdc(const Settings& own, Translation& native) {
  native.set("source", "neo4j-cdc");
  if (!copy_topics(own, "neo4j.cdc.topic.", native)) {
    own.complain("neo4j.source-strategy", "CDC needs neo4j.cdc.topic.<topic>.patterns for at least one topic");
  }
  copy_if_set(own, native,
              {{"neo4j.payload-mode", "source.payload.mode"},
               {"neo4j.start-from", "source.start.from"},
               {"neo4j.ignore-stored-offset", "source.ignore.stored.offset"},
               {"neo4j.batch-size", "source.batch.size"},
               {"neo4j.cdc.poll-interval", "source.poll.interval"}});
  native.set("source.start.from.value", own.text("neo4j.start-from.value"), "neo4j.start-from.value");
}

}  // namespace

Options CurrentSource::options() {
  return after_connection_keys(
      Generation::current,
      {
          Option::text("neo4j.source-strategy", "Whether records come from change data capture or from a query.")
              .choices("QUERY,CDC")
              .fallback("QUERY"),
          Option::text("neo4j.cdc.topic.*",
                       "After a topic's name: patterns, patterns.<number>.<part>, key-strategy or value-strategy."),
          Option::duration("neo4j.cdc.poll-interval", "The pause after a query that found no more.").minimum("1"),
          Option::text("neo4j.payload-mode", "Whether each value is wrapped with its type.")
              .choices("EXTENDED,COMPACT,RAW_JSON_STRING")
              .fallback("EXTENDED"),
          Option::text("neo4j.start-from", "Where to start without a stored offset.")
              .choices("NOW,EARLIEST,USER_PROVIDED")
              .fallback("NOW"),
          Option::text("neo4j.start-from.value", "With USER_PROVIDED: the id of the change to start after."),
          Option::boolean("neo4j.ignore-stored-offset", "Whether every start goes by neo4j.start-from.")
              .fallback("false"),
          Option::integer("neo4j.batch-size", "The most changes in one query.").fallback("1000").minimum("1"),
          without_effect("neo4j.cdc.poll-duration"),
          without_effect("neo4j.cdc.use-leader"),
          without_effect("neo4j.cdc.metric.last-db-tx-id.enabled"),
          without_effect("neo4j.cdc.metric.last-db-tx-id.refresh-interval"),
      });
}

void CurrentSource::translate(const Settings& own, const Settings& /*common*/, Translation& native) {
  translate_connection(Generation::current, own, "source.", native);
  if (own.text("neo4j.source-strategy") == "CDC") return translate_cdc(own, native);
  own.complain("neo4j.source-strategy", "QUERY, which is the default, is not supported: only CDC is");
}

Options StreamsSource::options() {
  return after_connection_keys(
      Generation::current,
      {Option::text("streams.source.topic.nodes.*", "The nodes for the topic that ends the key."),
       Option::text("streams.source.topic.relationships.*", "The relationships for the topic that ends the key."),
       without_effect("streams.source.schema.polling.interval")});
}

void StreamsSource::translate(const Settings& own, const Settings& /*common*/, Translation& native) {
  translate_connection(Generation::current, own, "source.", native);
  native.set("source", "neo4j-outbox");
  native.set("source.publish.unrouted.kind", "true");
  copy_topics(own, "streams.source.topic.", native);
}

}  // namespace graft::neo4j
