#include "publisher.hpp"

#include <fmt/format.h>

#include "connection.hpp"
#include "connectors/mongodb/fields.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/schemas.hpp"

namespace graft::mongodb {
namespace {

// For the event, a type's wrappers and a converter's envelope.
constexpr int added_depth = 4;

Dialect dialect_named(std::string_view name) {
  if (name == "canonical") return Dialect::canonical;
  if (name == "legacy") return Dialect::legacy;
  return name == "simplified" ? Dialect::simplified : Dialect::relaxed;
}

bool may_be_in_topic(char letter) {
  return (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         letter == '.' || letter == '-' || letter == '_';
}

}  // namespace

Publisher::Publisher(const Settings& settings, Selection::Test is_selected, Host host)
    : host_(host),
      is_selected_(std::move(is_selected)),
      ignores_drops_(settings.text("drops") == "ignore"),
      filter_(settings),
      form_{dialect_named(settings.text("json.dialect")), settings.text("value.format") == "text",
            settings.text("publish") == "documents", settings.boolean("tombstones")},
      prefix_(settings.text("topic.prefix")),
      separator_(settings.text("topic.separator")),
      suffix_(settings.text("topic.suffix")) {
  if (form_.is_document_only && settings.text("full.document") == "off") {
    settings.complain("full.document", "cannot be off when only documents are published");
  }
  if (settings.text("topic.map").empty()) return;
  topic_map_ = try_parse_json(settings.text("topic.map"), storage_.arena()).value_or(null_value);
  const auto is_route = [](const Member& each) {
    return each.value.kind == GRAFT_STRING && each.value.size > 0 && !view(each.name).starts_with('/');
  };
  if (topic_map_.kind != GRAFT_MAP || !std::ranges::all_of(members(topic_map_), is_route)) {
    settings.complain(
        "topic.map",
        R"(must be like {"shop.orders": "orders", "crm": "people", "*": "rest"}, without regular expressions)");
  }
}

void Publisher::publish(const bson_t& reply, Arena arena, ArenaVector<Record>& records) {
  // One copy, which all texts then point into.
  bson_t kept;
  bson_init_static(&kept, arena.copy(std::span(bson_get_data(&reply), reply.len)).data(), reply.len);
  ExtendedWriter writer(form_.dialect, filter_, arena);
  std::pair<std::string_view, std::string_view> last_place;
  std::string_view topic;
  for_each_element(batch_in(kept), [&](const bson_iter_t& element) {
    const Value event = event_of(element, writer, arena);
    // A document that is too deep for a value goes as text, so that it is the reader's bad record and no loss here.
    const bool is_text = writer.take_depth() + added_depth > GRAFT_MAX_DEPTH || form_.is_text;
    const std::string_view operation = string_at(event, "operationType");
    const Value& value = form_.is_document_only ? get(event, "fullDocument") : event;
    const auto place_in = [&](std::string_view name) {
      return std::pair(string_at(get(event, name), "db"), string_at(get(event, name), "coll"));
    };
    const auto own_place = place_in("ns");
    if (form_.is_document_only && form_.has_tombstones && !ignores_drops_ &&
        (operation == "drop" || operation == "rename")) {
      throw fatal(fmt::format(
          "{}.{} was dropped or renamed, which documents and tombstones cannot tell. Mend the readers' copies, and "
          "pass the event with source.drops=ignore",
          own_place.first, own_place.second));
    }
    if (operation == "invalidate" || (is_null(value) && !(form_.has_tombstones && operation == "delete"))) return;

    if (own_place.first.empty())
      throw fatal("a change event has no ns, which names its topic: the pipeline must keep it");
    const auto publish_at = [&](const auto& place) {
      if (std::exchange(last_place, place) != place) topic = arena.copy(topic_of(place.first, place.second));
      const Value* key = find(event, "documentKey");
      records.push_back(make_record(
          topic, as_text(key != nullptr ? *key : make_map(arena.array({member("_id", get(event, "_id"))})), arena),
          is_text && !is_null(value) ? as_text(value, arena) : value));
    };
    if (operation != "rename") return publish_at(own_place);
    // The readers of the new name have to hear of it too: its documents were replaced, and no event has them.
    for (const auto& place : {own_place, place_in("to")}) {
      if (!place.first.empty() && is_selected_(place.first, place.second)) publish_at(place);
    }
  });
  if (writer.mended_strings() > 0) host_.count("invalid_utf8_strings", writer.mended_strings());
}

Value Publisher::event_of(const bson_iter_t& element, ExtendedWriter& writer, Arena arena) const {
  if (filter_.paths.below.empty()) return writer.whole(element);
  ArenaVector<Member> parts(arena);
  for_each_element(element, [&](const bson_iter_t& part) {
    const std::string_view name = bson_iter_key(&part);
    // It would give away the fields that are left out, and its paths are ambiguous.
    if (name == "updateDescription") return;
    parts.push_back(member(name, name.starts_with("fullDocument") ? writer.filtered(part) : writer.whole(part)));
  });
  return make_map(parts.span());
}

std::string Publisher::topic_of(std::string_view database, std::string_view collection) const {
  std::array parts{prefix_, database, collection, suffix_};
  const std::string_view exact = string_at(topic_map_, std::string(database).append(".").append(collection));
  if (!exact.empty()) {
    parts = {prefix_, exact, "", suffix_};
  } else if (find(topic_map_, database) != nullptr) {
    parts[1] = string_at(topic_map_, database);
  } else if (find(topic_map_, "*") != nullptr) {
    parts = {prefix_, string_at(topic_map_, "*"), "", suffix_};
  }
  std::string topic;
  for (const std::string_view part : parts) {
    if (!part.empty()) topic.append(topic.empty() ? "" : separator_).append(part);
  }
  std::ranges::replace_if(topic, std::not_fn(may_be_in_topic), '_');
  return topic;
}

Value Publisher::as_text(const Value& value, Arena arena) {
  json_.clear();
  append_spaced_json(json_, value);
  return with_schema(make_string(arena.copy(json_)), &optional_schema<GRAFT_SCHEMA_STRING>);
}

}  // namespace graft::mongodb
