#include "source.hpp"

#include <fmt/format.h>

#include <utility>

#include "connectors/mongodb/fields.hpp"
#include "graft/probe.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/source_partition.hpp"
#include "plugins/support/temporal.hpp"
#include "publisher.hpp"
#include "reading_thread.hpp"

namespace graft::mongodb {
namespace {

Value offset_of(const Progress& position, int64_t selection, Arena arena) {
  ArenaVector<Member> parts(arena);
  const auto add = [&](std::string_view name, const std::string& content) {
    if (!content.empty()) parts.push_back(member(name, make_string(arena.copy(content))));
  };
  add("token", position.token);
  if (position.token.empty() || position.is_copying) parts.push_back(member("time", make_int(position.time)));
  if (position.is_copying) parts.push_back(member("snapshot", make_bool(true)));
  add("collection", position.collection);
  add("id", position.id);
  parts.push_back(member("selection", make_int(selection)));
  return make_map(parts.span());
}

Progress position_in(const Value& offset) {
  const Value& time = get(offset, "time");
  Progress position{.token = std::string(string_at(offset, "token")),
                    .time = time.kind == GRAFT_INT ? time.as.integer : 0,
                    .is_copying = get(offset, "snapshot").as.integer != 0,
                    .collection = std::string(string_at(offset, "collection")),
                    .id = std::string(string_at(offset, "id"))};
  if (position.time == 0 && (position.is_copying || position.token.empty())) {
    throw fatal("the stored offset has neither a token nor a time");
  }
  return position;
}

// MongoDB's own connector stores the resume token as JSON text, or while it copies a document's id.
std::string token_of_other_connector(std::span<const graft_source_offset> stored, Arena arena) {
  const Value& offset = stored.front().offset;
  const Value token = try_parse_json(string_at(offset, "_id"), arena).value_or(null_value);
  const bool is_usable =
      stored.size() == 1 && !string_at(token, "_data").empty() && string_at(offset, "copy") != "true";
  return is_usable ? to_json(token) : "";
}

Progress first_position(const Settings& settings) {
  const std::string_view start = settings.text("start.from");
  if (start != "time") return {.is_copying = start == "snapshot"};
  ArenaStorage storage;
  const std::string_view written = settings.text("start.time");
  const Value json = try_parse_json(written, storage.arena()).value_or(null_value);
  const Value& stamp = get(json, "$timestamp");
  const auto moment = parse_temporal(GRAFT_DATE_TIME, written, storage.arena());
  const Value seconds = moment ? make_int(moment->as.moment->seconds) : (is_null(stamp) ? json : get(stamp, "t"));
  if (seconds.kind != GRAFT_INT || seconds.as.integer <= 0 || seconds.as.integer > UINT32_MAX) {
    settings.complain("start.time", "must be seconds since 1970, a time such as 2026-01-02T03:04:05Z, or a $timestamp");
    return {};
  }
  const auto increment = static_cast<uint32_t>(get(stamp, "i").as.integer);
  return {.time = static_cast<int64_t>((static_cast<uint64_t>(seconds.as.integer) << 32U) + increment)};
}

class ChangeSource {
 public:
  static constexpr const char* name = "mongodb";
  static constexpr const char* doc = "Publishes the documents of a MongoDB replica set, and then their changes.";
  static constexpr uint32_t flags = GRAFT_SINGLE_TASK;

  static Options options() {
    return {
        Option::text("uri", "The connection string, such as mongodb://host:27017.").required().secret().address(),
        Option::text("username", "In place of the one in the connection string."),
        Option::text("password", "In place of the one in the connection string.").secret(),
        Option::text("database", "The only database to read."),
        Option::text("collection", "The only collection of that database to read."),
        Option::list("namespaces.include", "The only collections to read, such as shop.orders or shop.*."),
        Option::list("namespaces.exclude", "Collections not to read."),
        Option::list("fields.include", "The only fields to publish besides _id, as dotted paths."),
        Option::list("fields.exclude", "Fields not to publish."),
        Option::text("pipeline", "A JSON list of aggregation stages for the events, those of the snapshot too."),
        Option::text("start.from", "Where to start without a stored offset.")
            .choices("snapshot,now,time")
            .fallback("snapshot"),
        Option::text("start.time", "With start.from=time: seconds since 1970, ISO 8601, or a $timestamp."),
        Option::text("snapshot.namespaces.regex",
                     "The snapshot has only collections in whose namespace this is found."),
        Option::text("snapshot.pipeline", "Stages for the snapshot's documents, before they become events."),
        Option::text("full.document", "How an update gets its document.")
            .choices("updateLookup,whenAvailable,required,off")
            .fallback("updateLookup"),
        Option::text("full.document.before.change", "Whether an event has the document as it was.")
            .choices("off,whenAvailable,required")
            .fallback("off"),
        Option::boolean("expanded.events", "Also publish changes to indexes and collections.").fallback("false"),
        Option::text("publish", "Whole events, or only their documents.")
            .choices("events,documents")
            .fallback("events"),
        Option::boolean("tombstones", "With publish=documents: a delete is a record without a value.").fallback("true"),
        Option::text("drops", "With tombstones: whether a collection's drop or rename, which has none, fails the task.")
            .choices("fail,ignore")
            .fallback("fail"),
        Option::text("value.format", "A value is a map without a schema, or JSON text.")
            .choices("map,text")
            .fallback("map"),
        Option::text("json.dialect", "The form of Extended JSON.")
            .choices("relaxed,canonical,legacy,simplified")
            .fallback("relaxed"),
        Option::text("topic.prefix", "Goes before the database in a topic's name."),
        Option::text("topic.suffix", "Goes after the collection."),
        Option::text("topic.separator", "Goes between those parts.").fallback("."),
        Option::text("topic.map", "A JSON object of names to use for a database.collection, a database, or *."),
        Option::integer("batch.size", "The most events in one reply.").fallback("2000").minimum("1"),
    };
  }

  ChangeSource(const Settings& settings, Host host)
      : uri_(read_uri(settings)),
        selection_(settings),
        selection_print_(selection_.snapshot_print()),
        publisher_(settings, selection_.test(), host),
        reached_(first_position(settings)) {}

  // There is one position, whatever is selected: a token serves any stream of its deployment.
  void open(Call call, std::span<const graft_source_offset> stored) {
    const bool takes_snapshots = reached_.is_copying;
    const auto is_own = [](const graft_source_offset& each) { return string_at(each.partition, "source") == name; };
    if (!stored.empty() && std::ranges::none_of(stored, is_own)) {
      if (std::string token = token_of_other_connector(stored, call.arena()); !token.empty()) {
        reached_ = {.token = std::move(token)};
      } else if (reached_ == Progress{}) {
        throw foreign_offset("not one resume token");
      }
    }
    for (const auto& [partition, offset] : stored) {
      if (string_at(partition, "source") != name) continue;
      reached_ = position_in(offset);
      // The stream would bring only the changes of newly selected collections. It goes on from its place afterwards.
      const Value& print = get(offset, "selection");
      if (takes_snapshots && print.kind == GRAFT_INT && print.as.integer != selection_print_) {
        reached_ = {.token = reached_.token, .time = reached_.time, .is_copying = true};
      }
    }
    thread_.emplace(std::make_unique<Reader>(std::move(uri_), std::move(selection_), reached_));
  }

  // Opening a stream shows that there is a replica set, and that this user may follow it.
  void probe(Call /*call*/) const {
    const std::string command =
        fmt::format(R"({{"aggregate": {}, "cursor": {{"batchSize": 0}}, "pipeline": [{{"$changeStream": {{{}}}}}]}})",
                    selection_.collection.empty() ? "1" : json_string(selection_.collection),
                    selection_.database.empty() ? R"("allChangesForCluster": true)" : "");
    Connection(*uri_).open(selection_.database.empty() ? "admin" : selection_.database, command);
  }

  void poll(Call call, Poll& poll) {
    const std::optional<Page> page = thread_.value().take(poll.wait_ms);
    if (!page) return;
    const Arena arena = call.arena();
    if (page->reply) publisher_.publish(*page->reply, arena, poll.records);
    if (std::exchange(reached_, page->reached) == page->reached) return;
    poll.offsets.push_back(
        {make_map(arena.array({member("source", make_string(name))})), offset_of(reached_, selection_print_, arena)});
  }

 private:
  Uri uri_;
  Selection selection_;
  int64_t selection_print_;
  Publisher publisher_;
  Progress reached_;
  std::optional<ReadingThread> thread_;
};

}  // namespace

const graft_plugin* change_source() { return source<ChangeSource>(); }
const graft_plugin* change_probe() { return source_probe<ChangeSource>(); }

}  // namespace graft::mongodb
