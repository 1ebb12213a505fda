#include "decoder.hpp"

#include "connectors/neo4j/values/value_reader.hpp"
#include "graft/plugin.hpp"
#include "mapping.hpp"

namespace graft::mongodb {
namespace {

Format format_named(std::string_view name) {
  if (name == "document") return Format::document;
  if (name == "change-stream") return Format::change_stream;
  return name == "debezium" ? Format::debezium : Format::detect;
}

class DocumentDecoder {
 public:
  static constexpr const char* name = "document";
  static constexpr const char* doc =
      "Makes a node of each JSON or MongoDB document and sub-document, as Neo4j Doc Manager did.";

  static Options options() {
    return neo4j::ValueReader::options_after({
        Option::text("format", "What the values are: bare documents, MongoDB's change events, or Debezium's.")
            .choices("detect,document,change-stream,debezium")
            .fallback("detect"),
        Option::text("collection",
                     "The documents' label, in place of the event's collection or the topic's last part."),
        Option::text("database", "Their database, in place of the event's or the topic's last part but one."),
        Option::text("array.labels",
                     "Whether the documents in an array lines are labelled lines0, lines1 or all lines.")
            .choices("numbered,shared")
            .fallback("numbered"),
    });
  }

  DocumentDecoder(const Settings& settings, Host host)
      : host_(host),
        values_(settings),
        format_(format_named(settings.text("format"))),
        place_{settings.text("database"), settings.text("collection")},
        naming_{settings.text("array.labels") == "numbered"} {}

  // Documents of all partitions share stubs, which only one writer can sweep safely in every graph. An order gives
  // them to one task, and as no record says its place, none waits.
  static uint32_t traits() { return GRAFT_CONVERGES | GRAFT_SOURCE_ORDER; }

  graft_order decode(Call call, const Record& record, Output<Change> output) const {
    const Arena arena = call.arena();
    Event event = read_event(format_, view(record.topic), record.key, values_.value(record.value, arena), arena);
    if (!place_.database.empty()) event.place.database = place_.database;
    if (!place_.collection.empty()) event.place.collection = place_.collection;
    if (event.kind <= Event::tombstone) {
      map_event(event, naming_, arena, output);
    } else {
      report(event);
    }
    return {};
  }

 private:
  void report(const Event& event) const {
    host_.count(event.kind == Event::without_document ? "updates_without_document" : "ignored_events");
    if (event.kind == Event::of_collection) {
      host_.notice("dropped", "A collection or database was dropped or renamed. Its documents stay in the graph");
    } else if (event.kind == Event::without_document) {
      host_.notice("without document",
                   "Some updates came without their document; see the counter updates_without_document. That is "
                   "harmless if it was deleted soon after. If all do, the producer has to look documents up");
    }
  }

  Host host_;
  neo4j::ValueReader values_;
  Format format_;
  Namespace place_;
  Naming naming_;
};

}  // namespace

const graft_plugin* document_decoder() { return decoder<DocumentDecoder>(); }

}  // namespace graft::mongodb
