#include "reader.hpp"

#include <fmt/format.h>

#include <utility>

namespace graft::mongodb {
namespace {

// How long the server holds a request when nothing happens. A change ends the wait at once.
constexpr int await_ms = 250;

std::string timestamp_json(int64_t time) {
  const auto bits = static_cast<uint64_t>(time);
  return fmt::format(R"({{"$timestamp": {{"t": {}, "i": {}}}}})", bits >> 32U, bits & UINT32_MAX);
}

// Empty unless the text would be read back as the very same value.
std::string exact_json(const std::optional<bson_iter_t>& element) {
  const Bson list(bson_new());
  if (!element || !bson_append_iter(list.get(), "0", 1, &*element)) return "";
  const Owned<char, bson_free> written(bson_as_canonical_extended_json(list.get(), nullptr));
  const std::string_view json = written ? written.get() : "{}";
  const Bson again = parse_bson(json);
  if (!again || !bson_equal(again.get(), list.get())) return "";
  const size_t start = json.find(':') + 2;
  return std::string(json.substr(start, json.size() - start - 2));
}

}  // namespace

Page Reader::next() {
  try {
    Bson reply = read(connection_ ? *connection_ : connection_.emplace(*uri_));
    return {std::move(reply), position_};
  } catch (const Error&) {
    connection_.reset();
    uncopied_.reset();
    throw;
  }
}

Bson Reader::read(Connection& connection) {
  if (position_.time == 0 && (position_.token.empty() || position_.is_copying)) {
    // The start goes out alone, and so is stored before any document is sent. A later start would miss its delete.
    note_start(connection);
    return nullptr;
  }
  return position_.is_copying ? copy(connection) : stream(connection);
}

void Reader::note_start(Connection& connection) {
  const Bson hello = connection.run("admin", R"({"hello": 1})");
  if (!element_at(*hello, "setName") && !element_at(*hello, "isreplicaset") &&
      string_in(element_at(*hello, "msg")) != "isdbgrid") {
    throw fatal("this MongoDB runs alone, and change streams need a replica set, which may have a single member");
  }
  uint32_t seconds = 0;
  uint32_t increment = 0;
  if (const auto now = element_at(*hello, "operationTime")) bson_iter_timestamp(&*now, &seconds, &increment);
  if (seconds == 0) throw retry("MongoDB's replica set has not started yet");
  position_.time = static_cast<int64_t>((uint64_t{seconds} << 32U) + increment + 1);
}

std::set<std::string> Reader::collections_to_copy(Connection& connection) const {
  std::vector<std::string> databases;
  if (selection_.database.empty()) {
    const Bson listed = connection.run("admin", R"({"listDatabases": 1, "nameOnly": true})");
    for_each_element(element_at(*listed, "databases"), [&](const bson_iter_t& each) {
      const std::string_view name = string_in(element_at(each, "name"));
      if (name != "admin" && name != "config" && name != "local") databases.emplace_back(name);
    });
  } else {
    databases.push_back(selection_.database);
  }
  const auto is_wanted = selection_.test(selection_.copied);
  std::set<std::string> found;
  for (const std::string& database : databases) {
    const auto add = [&](const Bson& reply) {
      for_each_element(batch_in(*reply), [&](const bson_iter_t& each) {
        const std::string name(string_in(element_at(each, "name")));
        if (is_wanted(database, name)) found.insert(fmt::format("{}.{}", database, name));
      });
    };
    add(connection.open(database, R"({"listCollections": 1, "nameOnly": true, "authorizedCollections": true,
                                      "filter": {"type": "collection"}})"));
    while (connection.has_more()) add(connection.more());
  }
  found.erase(found.begin(), found.lower_bound(position_.collection));
  return found;
}

Bson Reader::copy(Connection& connection) {
  Bson reply;
  if (connection.has_more()) {
    reply = connection.more(fmt::format(R"(, "batchSize": {})", selection_.batch_size));
  } else {
    if (!uncopied_) uncopied_ = collections_to_copy(connection);
    if (uncopied_->empty()) {
      position_ = {.token = position_.token, .time = position_.time};
      return nullptr;
    }
    const std::string name = std::move(uncopied_->extract(uncopied_->begin()).value());
    if (std::exchange(position_.collection, name) != name) position_.id.clear();
    reply = connection.open(name.substr(0, name.find('.')), copy_command());
  }
  // A snapshot pipeline may reorder documents or change their ids, so its collection starts over instead.
  std::optional<bson_iter_t> last;
  for_each_element(batch_in(*reply), [&](const bson_iter_t& each) { last = each; });
  if (last && selection_.snapshot_pipeline.empty()) {
    if (std::string id = exact_json(element_at(*last, "_id._id")); !id.empty()) position_.id = std::move(id);
  }
  return reply;
}

// The server makes inserts of the documents, so that a pipeline sees them as it sees changes. $expr compares ids of
// different types, which a plain $gt does not. The read concern waits for all that came before the stream's start.
std::string Reader::copy_command() const {
  const std::string_view whole = position_.collection;
  const std::string database = json_string(whole.substr(0, whole.find('.')));
  const std::string collection = json_string(whole.substr(whole.find('.') + 1));
  const std::string rest =
      position_.id.empty() ? "" : fmt::format(R"("$expr": {{"$gt": ["$_id", {{"$literal": {}}}]}})", position_.id);
  return fmt::format(R"({{"aggregate": {0}, "cursor": {{"batchSize": {1}}}, "allowDiskUse": true,
      "readConcern": {{"level": "majority", "afterClusterTime": {2}}},
      "pipeline": [{{"$match": {{{3}}}}}, {{"$sort": {{"_id": 1}}}}{4}, {{"$replaceWith": {{
        "_id": {{"_id": "$_id", "copyingData": true}}, "operationType": "insert",
        "ns": {{"$literal": {{"db": {5}, "coll": {0}}}}}, "documentKey": {{"_id": "$_id"}}, "fullDocument": "$$ROOT"
      }}}}{6}]}})",
                     collection, selection_.batch_size, timestamp_json(position_.time - 1), rest,
                     selection_.snapshot_pipeline, database, selection_.pipeline);
}

// The token of a batch also passes the changes that were filtered out, and moves on when there are none at all. A drop
// ends the cursor, and the next one starts after it.
Bson Reader::stream(Connection& connection) {
  Bson reply =
      connection.has_more()
          ? connection.more(fmt::format(R"(, "batchSize": {}, "maxTimeMS": {})", selection_.batch_size, await_ms))
          : connection.open(selection_.database.empty() ? "admin" : selection_.database, stream_command());
  std::string token = exact_json(element_at(*reply, "cursor.postBatchResumeToken"));
  if (token.empty()) throw fatal("MongoDB sent changes without a token to resume from");
  position_ = {.token = std::move(token)};
  return reply;
}

std::string Reader::stream_command() const {
  const std::string start = position_.token.empty() ? R"("startAtOperationTime": )" + timestamp_json(position_.time)
                                                    : R"("startAfter": )" + position_.token;
  return fmt::format(
      R"({{"aggregate": {}, "cursor": {{"batchSize": {}}}, "pipeline": [{{"$changeStream": {{{}{}}}}}{}{}]}})",
      selection_.collection.empty() ? "1" : json_string(selection_.collection), selection_.batch_size,
      selection_.stream_options, start, selection_.namespace_stage(), selection_.pipeline);
}

}  // namespace graft::mongodb
