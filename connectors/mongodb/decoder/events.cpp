#include "events.hpp"

#include <fmt/format.h>

#include "connectors/mongodb/fields.hpp"
#include "graft/error.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/utf8.hpp"

namespace graft::mongodb {
namespace {

bool has_map(const Value& map, std::string_view name) { return get(map, name).kind == GRAFT_MAP; }

// Producers send JSON as a string, which a JSON converter quotes again, perhaps within Kafka Connect's envelope.
Value opened(Value value, Arena arena) {
  if (value.kind == GRAFT_BYTES && is_utf8(view(value))) value.kind = GRAFT_STRING;
  while (true) {
    if (value.kind == GRAFT_STRING && (view(value).starts_with('{') || view(value).starts_with("\"{"))) {
      const auto parsed = try_parse_json(view(value), arena);
      if (!parsed && parsed.error().is_syntax) return value;
      if (!parsed) throw bad_record("the record holds " + parsed.error().message());
      value = *parsed;
    } else if (members(value).size() == 2 && find(value, "schema") != nullptr && find(value, "payload") != nullptr) {
      value = get(value, "payload");
    } else {
      return value;
    }
  }
}

Value document_in(const Value& value, std::string_view what, Arena arena) {
  const Value document = value.kind == GRAFT_STRING ? parse_json(view(value), arena) : value;
  if (document.kind != GRAFT_MAP) throw bad_record(fmt::format("{} is {}, not a document", what, kind_name(document)));
  return document;
}

// Both connectors name a topic [prefix.]database.collection.
Namespace namespace_of(std::string_view topic) {
  const size_t dot = topic.rfind('.');
  if (dot == std::string_view::npos) return {"", topic};
  const std::string_view before = topic.substr(0, dot);
  return {before.substr(before.rfind('.') + 1), topic.substr(dot + 1)};
}

Value id_in_key(const Value& written, Arena arena) {
  const Value key = opened(written, arena);
  if (is_null(key)) throw bad_record("the record names no document: it has no _id and no key");
  if (const Value* id = find(key, "_id")) return *id;
  const Value& id = members(key).size() == 1 ? get(key, "id") : null_value;
  if (is_null(id)) return key;
  // Debezium's is JSON within a string.
  return id.kind == GRAFT_STRING ? try_parse_json(view(id), arena).value_or(id) : id;
}

Event put(Namespace place, const Value& document, const Value& key, Arena arena) {
  const Value* id = find(document, "_id");
  return {Event::put, place, id != nullptr ? *id : id_in_key(key, arena), document};
}

Event tombstone(Namespace place, const Value& written, Arena arena) {
  Event event{Event::tombstone, place, id_in_key(written, arena)};
  if (const Value key = opened(written, arena); key.kind == GRAFT_STRING) {
    const Value as_json = try_parse_json(view(key), arena).value_or(null_value);
    if (to_json(as_json) == view(key)) event.other_id = as_json;
  }
  return event;
}

Namespace named_or(Namespace named, Namespace of_topic) { return named.collection.empty() ? of_topic : named; }

Event read_change(const Value& event, Namespace of_topic, const Value& record_key, Arena arena) {
  const std::string_view operation = string_at(event, "operationType");
  const Namespace place = named_or({string_at(get(event, "ns"), "db"), string_at(get(event, "ns"), "coll")}, of_topic);
  const Value document_key = opened(get(event, "documentKey"), arena);
  const Value& key = is_null(document_key) ? record_key : document_key;
  if (operation.empty()) throw bad_record("the change event has no operationType");
  if (operation == "delete") return {Event::removal, place, id_in_key(key, arena)};
  if (operation == "drop" || operation == "rename" || operation == "dropDatabase") return {Event::of_collection, place};
  if (operation != "insert" && operation != "update" && operation != "replace") return {};

  const Value* document = find(event, "fullDocument");
  if (document == nullptr) {
    throw bad_record(
        "the change event has no fullDocument, and the changed fields alone do not say what the graph should be: give "
        "MongoDB's connector change.stream.full.document=updateLookup");
  }
  if (is_null(*document) && operation == "update") return {Event::without_document, place, id_in_key(key, arena)};
  return put(place, document_in(*document, "fullDocument", arena), key, arena);
}

Event read_debezium(const Value& event, Namespace of_topic, const Value& key, Arena arena) {
  const std::string_view operation = string_at(event, "op");
  const Value& source = get(event, "source");
  const Namespace place = named_or({string_at(source, "db"), string_at(source, "collection")}, of_topic);
  const Value& after = get(event, "after");
  if (operation.empty()) throw bad_record("the Debezium event has no op");
  if (operation == "d") {
    const Value& before = get(event, "before");
    return {Event::removal, place, id_in_key(is_null(before) ? key : document_in(before, "before", arena), arena)};
  }
  if (operation == "t") return {Event::of_collection, place};
  if (operation != "r" && operation != "c" && operation != "u") return {};
  if (is_null(after) && !is_null(get(event, "patch"))) {
    throw bad_record("the Debezium event has only a patch: it needs capture.mode=change_streams_update_full");
  }
  if (is_null(after) && operation == "u") return {Event::without_document, place, id_in_key(key, arena)};
  return put(place, document_in(after, "after", arena), key, arena);
}

Event dated(Event event, const Value& time, int64_t per_second) {
  if (time.kind == GRAFT_INT) event.seconds = time.as.integer / per_second;
  return event;
}

// A document may well have a field that is named like an event's, so one name never decides.
Format format_of(const Value& value, Arena arena) {
  const Value* id = find(value, "_id");
  if (!string_at(value, "operationType").empty()) {
    // A schema makes text of the token, and a transform may have dropped it.
    const Value token = opened(get(value, "_id"), arena);
    const bool has_token = find(token, "_data") != nullptr || find(token, "copyingData") != nullptr;
    if (has_token || (id == nullptr && has_map(value, "ns"))) return Format::change_stream;
  }
  return id == nullptr && !string_at(value, "op").empty() && has_map(value, "source") ? Format::debezium
                                                                                      : Format::document;
}

}  // namespace

Event read_event(Format format, std::string_view topic, const Value& key, const Value& value, Arena arena) {
  const Namespace of_topic = namespace_of(topic);
  const Value content = opened(value, arena);
  if (is_null(content)) return tombstone(of_topic, key, arena);
  if (content.kind != GRAFT_MAP) {
    throw bad_record(fmt::format("the value is {}, not a document or a change event", kind_name(content)));
  }
  if (format == Format::detect) format = format_of(content, arena);
  if (format == Format::change_stream) {
    const Value time = opened(get(content, "clusterTime"), arena);
    return dated(read_change(content, of_topic, key, arena), get(get(time, "$timestamp"), "t"), 1);
  }
  if (format == Format::debezium) {
    return dated(read_debezium(content, of_topic, key, arena), get(get(content, "source"), "ts_ms"), 1000);
  }
  return put(of_topic, content, key, arena);
}

}  // namespace graft::mongodb
