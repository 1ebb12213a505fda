#include "selectors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>

#include "plugins/support/json.hpp"
#include "scanner.hpp"

namespace graft::neo4j {
namespace {

constexpr std::string_view topic_prefix = "topic.";
constexpr std::string_view indexed_infix = ".patterns.";

bool is_equal(const Value& one, const Value& other) {
  if (one.kind == GRAFT_STRING && other.kind == GRAFT_STRING) return view(one) == view(other);
  return to_json(one) == to_json(other);
}

bool holds_all(const Value& map, const Value& wanted) {
  return std::ranges::all_of(members(wanted),
                             [&](const Member& each) { return is_equal(get(map, view(each.name)), each.value); });
}

// Keys are lists of maps, for a node under each label. Before Neo4j 5.15 a single map stood for each list.
bool has_key(const Value& keys, const Value& wanted) {
  const auto has_it = [&](const Value& part) { return has_key(part, wanted); };
  return (keys.kind == GRAFT_MAP && holds_all(keys, wanted)) || std::ranges::any_of(items(keys), has_it) ||
         std::ranges::any_of(members(keys), has_it, &Member::value);
}

const Value& state(const Value& event, std::string_view side, std::string_view part) {
  return get(get(get(event, "state"), side), part);
}

bool has_label(const Value& event, const Value& label) {
  const auto lists_it = [&](const Value& labels) {
    return std::ranges::any_of(items(labels), [&](const Value& each) { return is_equal(each, label); });
  };
  return lists_it(get(event, "labels")) || lists_it(state(event, "after", "labels"));
}

bool changes(const Value& event, const Value& property) {
  return !is_equal(get(state(event, "before", "properties"), view(property)),
                   get(state(event, "after", "properties"), view(property)));
}

bool fits(std::span<const Member> fields, const Value& event, const Value& metadata) {
  return std::ranges::all_of(fields, [&](const Member& field) {
    const std::string_view name = view(field.name);
    const auto each_item = [&](auto test) {
      return std::ranges::all_of(items(field.value), [&](const Value& item) { return test(event, item); });
    };
    if (name == "labels") return each_item(has_label);
    if (name == "changesTo") return each_item(changes);
    if (name == "key") return has_key(get(event, "keys"), field.value);
    if (name == "start" || name == "end") return fits(members(field.value), get(event, name), metadata);
    if (name == "txMetadata") return holds_all(get(metadata, name), field.value);
    return is_equal(get(name.ends_with("User") ? metadata : event, name == "select" ? "eventType" : name), field.value);
  });
}

size_t choice(std::string_view typed, std::initializer_list<std::string_view> choices) {
  const auto upper = [](unsigned char letter) { return std::toupper(letter); };
  const auto* found =
      std::ranges::find_if(choices, [&](auto each) { return std::ranges::equal(typed, each, {}, upper); });
  if (found == choices.end()) throw std::invalid_argument(fmt::format("must be one of {}", fmt::join(choices, ", ")));
  return static_cast<size_t>(found - choices.begin());
}

class TopicReader {
 public:
  TopicReader(const Settings& settings, Arena arena) : settings_(settings), arena_(arena) {}

  CaptureTopics read() {
    bool has_faults = false;
    for (const Setting& setting : settings_.all()) {
      try {
        if (view(setting.key).starts_with(topic_prefix)) read(view(setting.key), view(setting.value));
      } catch (const std::invalid_argument& error) {
        settings_.complain(view(setting.key), error.what());
        has_faults = true;
      }
    }
    for (auto& [place, indexed] : indexed_) {
      if (!indexed.metadata.empty())
        indexed.fields.push_back(member("txMetadata", make_map(arena_.copy(indexed.metadata))));
      if (indexed.selectors.empty() && !has_faults)
        settings_.complain(indexed.key, "has no pattern of the same number");
      for (ChangeSelector& selector : indexed.selectors) {
        selector.fields.insert(selector.fields.end(), indexed.fields.begin(), indexed.fields.end());
        indexed.topic->selectors.push_back(std::move(selector));
      }
    }
    for (const auto& [topic, key] : first_keys_) {
      if (topics_[topic].selectors.empty() && !has_faults) settings_.complain(key, "is for a topic without patterns");
    }
    return std::move(topics_);
  }

 private:
  struct Indexed {
    CaptureTopic* topic = nullptr;
    std::string_view key;
    std::vector<ChangeSelector> selectors;
    std::vector<Member> fields;
    std::vector<Member> metadata;
  };

  void read(std::string_view key, std::string_view value) {
    const size_t infix = key.find(indexed_infix, topic_prefix.size());
    const size_t index = infix == std::string_view::npos ? key.size() : infix + indexed_infix.size();
    const size_t dot = key.find_first_not_of("0123456789", index);
    if (dot != std::string_view::npos && dot > index && key[dot] == '.') {
      Indexed& indexed = indexed_[key.substr(0, dot)];
      indexed.topic = &topic(key, infix);
      indexed.key = key;
      return read_indexed(indexed, key.substr(dot + 1), value);
    }
    const size_t last = key.rfind('.');
    const std::string_view option = last < topic_prefix.size() ? "" : key.substr(last + 1);
    if (option == "patterns") {
      std::ranges::move(parse_selectors(value, arena_), std::back_inserter(topic(key, last).selectors));
    } else if (option == "key-strategy") {
      topic(key, last).key =
          static_cast<KeyStrategy>(choice(value, {"WHOLE_VALUE", "SKIP", "ELEMENT_ID", "ENTITY_KEYS"}));
    } else if (option == "value-strategy") {
      topic(key, last).has_only_event = choice(value, {"CHANGE_EVENT", "ENTITY_EVENT"}) == 1;
    } else {
      throw std::invalid_argument(
          "after the topic comes patterns, patterns.<number>.<part>, key-strategy or value-strategy");
    }
  }

  void read_indexed(Indexed& indexed, std::string_view part, std::string_view value) {
    constexpr std::string_view metadata_prefix = "metadata.txMetadata.";
    if (part == "pattern") {
      indexed.selectors = parse_selectors(value, arena_);
    } else if (part == "operation") {
      const size_t operation = choice(value, {"CREATE", "UPDATE", "DELETE"});
      indexed.fields.push_back(member(part, make_string(std::string_view("cud").substr(operation, 1))));
    } else if (part == "changesTo") {
      Scanner in(value);
      std::vector<Value> names;
      do {
        if (const std::string_view name = in.until(","); !name.empty()) names.push_back(make_string(name));
      } while (in.take(","));
      indexed.fields.push_back(member(part, make_list(arena_.copy(names))));
    } else if (part == "metadata.authenticatedUser" || part == "metadata.executingUser") {
      indexed.fields.push_back(member(part.substr(part.find('.') + 1), make_string(value)));
    } else if (part.starts_with(metadata_prefix)) {
      indexed.metadata.push_back(member(part.substr(metadata_prefix.size()), make_string(value)));
    } else {
      throw std::invalid_argument(
          "after the number comes pattern, operation, changesTo, metadata.authenticatedUser, metadata.executingUser or "
          "metadata.txMetadata.<name>");
    }
  }

  CaptureTopic& topic(std::string_view key, size_t end) {
    const std::string name(key.substr(topic_prefix.size(), end - topic_prefix.size()));
    check_topic_name(name);
    first_keys_.emplace(name, key);
    return topics_[name];
  }

  const Settings& settings_;
  Arena arena_;
  CaptureTopics topics_;
  std::map<std::string, std::string_view> first_keys_;
  std::map<std::string_view, Indexed> indexed_;
};

}  // namespace

bool ChangeSelector::matches(const Value& event, const Value& metadata) const { return fits(fields, event, metadata); }

CaptureTopics read_capture_topics(const Settings& settings, Arena arena) { return TopicReader(settings, arena).read(); }

}  // namespace graft::neo4j
