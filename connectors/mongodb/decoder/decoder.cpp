#include "decoder.hpp"

#include <fmt/format.h>

#include <map>

#include "connectors/values/value_reader.hpp"
#include "extended_json.hpp"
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
        Option::text("drops", "Whether a collection's drop or rename is a bad record, or leaves the graph as it is.")
            .choices("fail,ignore")
            .fallback("fail"),
    });
  }

  DocumentDecoder(const Settings& settings, Host host)
      : host_(host),
        values_(settings),
        format_(format_named(settings.text("format"))),
        place_{settings.text("database"), settings.text("collection")},
        naming_{settings.text("array.labels") == "numbered"},
        ignores_drops_(settings.text("drops") == "ignore") {}

  // Documents of all partitions share stubs, which only one writer can sweep safely in every graph. An order gives
  // them to one task, and as no record says its place, none waits.
  static uint32_t traits() { return GRAFT_CONVERGES | GRAFT_SOURCE_ORDER; }

  graft_order decode(Call call, const Record& record, Output<Change> output) {
    const Arena arena = call.arena();
    Event event = read_event(format_, view(record.topic), record.key, values_.value(record.value, arena), arena);
    if (!place_.database.empty()) event.place.database = place_.database;
    if (!place_.collection.empty()) event.place.collection = place_.collection;
    expect_deletes(record, event, arena);
    if (event.kind <= Event::tombstone) {
      map_event(event, naming_, arena, output);
    } else {
      report(event);
    }
    return {};
  }

 private:
  struct Awaited {
    std::string collection;
    std::string id;
    int64_t offset;
    int64_t due;  // seconds
  };

  // A lookup finds nothing only if the document was deleted before the record was published. If the changes pass that
  // time without the delete, the producer does not look documents up. One update a partition is enough to show that.
  void expect_deletes(const Record& record, const Event& event, Arena arena) {
    constexpr int64_t clock_error_seconds = 300;
    if (awaited_.empty() && event.kind != Event::without_document) return;
    const std::pair partition(std::string(view(record.topic)), record.partition);
    const auto found = awaited_.find(partition);
    if (found == awaited_.end()) {
      if (event.kind != Event::without_document || record.timestamp <= 0) return;
      awaited_[partition] = {std::string(event.place.collection), std::string(id_of(event.id, arena).text),
                             record.offset, record.timestamp / 1000 + clock_error_seconds};
      return;
    }
    const Awaited& awaited = found->second;
    const bool settles = event.kind <= Event::tombstone && event.place.collection == awaited.collection &&
                         id_of(event.id, arena).text == awaited.id;
    if (settles || event.kind == Event::of_collection) {
      awaited_.erase(found);
    } else if (event.seconds > awaited.due) {
      throw fatal(fmt::format(
          "the update at topic {}, partition {}, offset {} came without its document, and no delete followed, so the "
          "graph misses updates. Have the producer look documents up (Debezium: "
          "capture.mode=change_streams_update_full; "
          "others: updateLookup), and take a new snapshot",
          partition.first, partition.second, awaited.offset));
    }
  }

  void report(const Event& event) {
    if (event.kind == Event::of_collection) {
      // A drop is in one partition, and stands for the deletes of all.
      awaited_.clear();
      if (!ignores_drops_) {
        throw bad_record(fmt::format(
            "{} was dropped or renamed, and the event does not name its documents. Remove their nodes, which _key "
            "tells apart, write a renamed collection's documents again, and pass this record with decoder.drops=ignore",
            event.place.collection));
      }
    }
    host_.count(event.kind == Event::without_document ? "updates_without_document" : "ignored_events");
  }

  Host host_;
  neo4j::ValueReader values_;
  Format format_;
  Namespace place_;
  Naming naming_;
  bool ignores_drops_;
  std::map<std::pair<std::string, int32_t>, Awaited> awaited_;  // by topic and partition
};

}  // namespace

const graft_plugin* document_decoder() { return decoder<DocumentDecoder>(); }

}  // namespace graft::mongodb
