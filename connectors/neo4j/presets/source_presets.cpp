#include "source_presets.hpp"

#include <string>

#include "connectors/neo4j/sources/source_options.hpp"
#include "keys.hpp"

namespace graft::neo4j {
namespace {

constexpr const char* timeout_doc = "The server ends a query that takes longer.";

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
  copy_if_set(own, native, {{"neo4j.cdc.poll-interval", "source.poll.interval"}});
}

void copy_required(const Settings& own, Translation& native, std::string_view key, std::string_view option) {
  if (own.text(key).empty()) return own.complain(key, "is needed for a query source");
  native.set(option, own.text(key), key);
}

void translate_query(const Settings& own, Translation& native) {
  native.set("source", "neo4j-query");
  copy_required(own, native, "neo4j.query", "source.query");
  copy_required(own, native, "neo4j.query.topic", "source.topic");
  copy_if_set(own, native,
              {{"neo4j.query.streaming-property", "source.streaming.property"},
               {"neo4j.query.poll-interval", "source.poll.interval"},
               {"neo4j.query.timeout", "source.transaction.timeout"},
               {"neo4j.query.force-maps-as-struct", "source.maps.as.structs"},
               {"neo4j.query.late-window", "source.late.window"}});
}

}  // namespace

Options CurrentSource::options() {
  return after_connection_keys(
      Generation::current,
      {
          Option::text("neo4j.source-strategy", "Whether records come from change data capture or from a query.")
              .choices("QUERY,CDC")
              .fallback("QUERY"),
          option::cdc_topics("neo4j.cdc.topic.*"),
          option::cdc_interval("neo4j.cdc.poll-interval"),
          option::query("neo4j.query"),
          option::query_topic("neo4j.query.topic"),
          option::streaming_property("neo4j.query.streaming-property"),
          option::query_interval("neo4j.query.poll-interval"),
          option::late_window("neo4j.query.late-window"),
          option::maps_as_structs("neo4j.query.force-maps-as-struct"),
          Option::duration("neo4j.query.timeout", timeout_doc),
          option::payload_mode("neo4j.payload-mode"),
          option::start_from("neo4j.start-from"),
          option::start_value("neo4j.start-from.value"),
          option::ignore_stored_offset("neo4j.ignore-stored-offset"),
          option::batch_size("neo4j.batch-size"),
          without_effect("neo4j.query.poll-duration"),
          without_effect("neo4j.cdc.poll-duration"),
          without_effect("neo4j.cdc.use-leader"),
          without_effect("neo4j.cdc.metric.last-db-tx-id.enabled"),
          without_effect("neo4j.cdc.metric.last-db-tx-id.refresh-interval"),
      });
}

void CurrentSource::translate(const Settings& own, const Settings& /*common*/, Translation& native) {
  translate_connection(Generation::current, own, "source.", native);
  copy_if_set(own, native,
              {{"neo4j.payload-mode", "source.payload.mode"},
               {"neo4j.start-from", "source.start.from"},
               {"neo4j.ignore-stored-offset", "source.ignore.stored.offset"},
               {"neo4j.batch-size", "source.batch.size"}});
  native.set("source.start.from.value", own.text("neo4j.start-from.value"), "neo4j.start-from.value");
  own.text("neo4j.source-strategy") == "CDC" ? translate_cdc(own, native) : translate_query(own, native);
}

Options LegacySource::options() {
  return after_connection_keys(
      Generation::legacy,
      {Option::text("neo4j.source.type", "Where records come from.").choices("QUERY"),
       option::query("neo4j.source.query").required(), option::query_topic("topic").required(),
       option::streaming_property("neo4j.streaming.property").fallback(""),
       option::query_interval("neo4j.streaming.poll.interval.msecs").fallback("10000"),
       option::late_window("neo4j.streaming.late.window"),
       Option::text("neo4j.streaming.from", "Where to start. Only LAST_COMMITTED goes on from a stored offset.")
           .choices("ALL,NOW,LAST_COMMITTED")
           .fallback("LAST_COMMITTED"),
       Option::boolean("neo4j.enforce.schema", "Whether a row is a struct, and not a string of JSON.")
           .fallback("false"),
       option::batch_size("neo4j.batch.size"), Option::duration("neo4j.batch.timeout.msecs", timeout_doc),
       without_effect("partitions")});
}

void LegacySource::translate(const Settings& own, const Settings& /*common*/, Translation& native) {
  translate_connection(Generation::legacy, own, "source.", native);
  native.set("source", "neo4j-query");
  copy_if_set(own, native,
              {{"neo4j.source.query", "source.query"},
               {"topic", "source.topic"},
               {"neo4j.streaming.late.window", "source.late.window"},
               {"neo4j.batch.size", "source.batch.size"},
               {"neo4j.batch.timeout.msecs", "source.transaction.timeout"}});
  native.set("source.streaming.property", own.text("neo4j.streaming.property"), "neo4j.streaming.property");
  const char* interval = "neo4j.streaming.poll.interval.msecs";
  native.set("source.poll.interval", own.text(interval), interval);
  const std::string_view from = own.text("neo4j.streaming.from");
  if (from == "ALL") native.set("source.start.from", "EARLIEST");
  if (from != "LAST_COMMITTED") native.set("source.ignore.stored.offset", "true");
  native.set("source.payload.mode", own.boolean("neo4j.enforce.schema") ? "LEGACY" : "RAW_JSON_STRING");
  native.set("source.maps.as.structs", "false");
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
