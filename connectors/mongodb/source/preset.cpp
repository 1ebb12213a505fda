// The source under the keys of MongoDB's own connector.
#include <map>

#include "graft/plugin.hpp"
#include "plugins/support/preset_keys.hpp"
#include "source.hpp"

namespace graft::mongodb {
namespace {

// A later key for the same option wins.
constexpr std::array<std::array<const char*, 3>, 15> plain_keys{{
    {"database", "source.database", "The only database to read."},
    {"collection", "source.collection", "The only collection to read."},
    {"pipeline", "source.pipeline", "Aggregation stages for the events."},
    {"copy.existing.namespace.regex", "source.snapshot.namespaces.regex", "The older name of the next key."},
    {"startup.mode.copy.existing.namespace.regex", "source.snapshot.namespaces.regex", "The collections to copy."},
    {"copy.existing.pipeline", "source.snapshot.pipeline", "The older name of the next key."},
    {"startup.mode.copy.existing.pipeline", "source.snapshot.pipeline", "Stages for the documents that are copied."},
    {"startup.mode.timestamp.start.at.operation.time", "source.start.time", "Where startup.mode=timestamp starts."},
    {"change.stream.show.expanded.events", "source.expanded.events",
     "Also publish changes to indexes and collections."},
    {"topic.prefix", "source.topic.prefix", "Goes before the database in a topic's name."},
    {"topic.suffix", "source.topic.suffix", "Goes after the collection."},
    {"topic.separator", "source.topic.separator", "Goes between those parts."},
    {"topic.namespace.map", "source.topic.map", "Names to use for a database.collection, a database, or *."},
    {"poll.max.batch.size", "source.batch.size", "The most events in one poll."},
    {"mongo.errors.tolerance", "errors.tolerance", "As errors.tolerance."},
}};

void translate_start(const Settings& own, Translation& native) {
  const std::string_view mode = own.text("startup.mode");
  const bool copies = mode.empty() ? own.boolean("copy.existing") : mode == "copy_existing";
  const bool has_time = mode == "timestamp" && !own.text("startup.mode.timestamp.start.at.operation.time").empty();
  native.set("source.start.from", copies ? "snapshot" : (has_time ? "time" : "now"), "startup.mode");
}

void translate_content(const Settings& own, Translation& native) {
  const bool is_document_only = own.boolean("publish.full.document.only");
  const auto image = [&](std::string_view key, std::string_view option, std::string_view otherwise) {
    native.set(option, own.text(key).empty() || own.text(key) == "default" ? otherwise : own.text(key), key);
  };
  image("change.stream.full.document", "source.full.document", is_document_only ? "updateLookup" : "off");
  image("change.stream.full.document.before.change", "source.full.document.before.change", "off");
  native.set("source.publish", is_document_only ? "documents" : "events");
  native.set("source.tombstones", own.text("publish.full.document.only.tombstone.on.delete"));
  native.set("source.value.format", "text");

  std::string_view formatter = own.text("output.json.formatter");
  formatter.remove_prefix(formatter.rfind('.') + 1);
  const std::map<std::string_view, std::string_view> dialects{
      {"DefaultJson", "legacy"}, {"ExtendedJson", "canonical"}, {"SimplifiedJson", "simplified"}};
  if (!dialects.contains(formatter)) {
    return own.complain("output.json.formatter", "must end in DefaultJson, ExtendedJson or SimplifiedJson");
  }
  native.set("source.json.dialect", dialects.at(formatter));
}

struct ConnectorPreset {
  static constexpr const char* name = "com.mongodb.kafka.connect.MongoSourceConnector";
  static constexpr const char* doc = "Reads MongoDB, with the keys of MongoDB's own connector.";
  static constexpr uint32_t flags = GRAFT_FOR_SOURCE;

  static Options options() {
    Options all{
        Option::text("connection.uri", "The connection string.")
            .fallback("mongodb://localhost:27017")
            .secret()
            .address(),
        Option::text("startup.mode", "Where to start without a stored offset.")
            .choices("latest,timestamp,copy_existing"),
        Option::boolean("copy.existing", "The older way to say startup.mode=copy_existing."),
        Option::text("change.stream.full.document", "How an update gets its document."),
        Option::text("change.stream.full.document.before.change", "Whether an event has the document as it was."),
        Option::boolean("publish.full.document.only", "Publish documents in place of events.").fallback("false"),
        Option::boolean("publish.full.document.only.tombstone.on.delete", "And a record without a value for a delete.")
            .fallback("false"),
        Option::text("output.json.formatter", "The form of Extended JSON.").fallback("DefaultJson"),
        Option::text("output.format.key", "Keys are JSON text.").choices("json"),
        Option::text("output.format.value", "Values are JSON text.").choices("json"),
        Option::text("change.stream.document.key.as.key", "A record's key is its document's.").choices("true"),
        Option::text("collation", "Not supported."),
    };
    for (const auto& [key, option, meaning] : plain_keys) all.push_back(Option::text(key, meaning));
    for (const char* key :
         {"batch.size", "poll.await.time.ms", "heartbeat.interval.ms", "heartbeat.topic.name", "offset.partition.name",
          "copy.existing.max.threads", "copy.existing.queue.size", "startup.mode.copy.existing.max.threads",
          "startup.mode.copy.existing.queue.size", "mongo.errors.log.enable"}) {
      all.push_back(without_effect(key));
    }
    return all;
  }

  static void translate(const Settings& own, const Settings& /*common*/, Translation& native) {
    native.set("source", "mongodb");
    native.set("source.uri", own.text("connection.uri"), "connection.uri");
    std::map<std::string_view, std::string_view> origins;
    for (const auto& [key, option, meaning] : plain_keys) {
      if (!own.text(key).empty()) origins[option] = key;
    }
    for (const auto& [option, key] : origins) native.set(option, own.text(key), key);
    if (!own.text("collation").empty()) own.complain("collation", "is not supported");
    translate_start(own, native);
    translate_content(own, native);
  }
};

}  // namespace

const graft_plugin* connector_preset() { return preset<ConnectorPreset>(); }

}  // namespace graft::mongodb
