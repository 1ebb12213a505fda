#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/operations/letter_topic.hpp"
#include "core/operations/requests.hpp"
#include "core/operations/routes.hpp"
#include "core/pipeline/dead_letter.hpp"
#include "core/pipeline/sampler.hpp"
#include "core/rest/turns.hpp"

namespace graft::core {
namespace {

// Letters of other connectors may lie between the wanted ones.
constexpr Millis longest_search(3000);

using Place = std::pair<int64_t, int64_t>;  // partition and offset

ConnectorPlan with_letters(ConnectorPlan plan) {
  if (!std::holds_alternative<SinkPlan>(plan.flow) || plan.errors.dead_letter_topic.empty()) {
    throw HttpError(
        400,
        fmt::format("Connector {} has no dead letters: a sink keeps them once it has errors.deadletterqueue.topic.name",
                    plan.name));
  }
  return plan;
}

Place start_of(const Request& request) {
  if (!request.query.contains("from")) return {};
  const std::string from = query_text(request, "from");
  const size_t colon = from.find(':');
  const Place place{parse_integer(from.substr(0, colon)).value_or(-1),
                    parse_integer(from.substr(colon + 1)).value_or(-1)};
  if (colon == std::string::npos || place.first < 0 || place.second < 0) {
    throw std::invalid_argument("from must be <partition>:<offset>");
  }
  return place;
}

std::string letter_json(const Message& letter, const std::optional<LetterContext>& origin, bool is_replayed,
                        const Monitor& monitor) {
  JsonWriter json;
  json.object([&] {
    json.key("partition").value(letter.partition);
    json.key("offset").value(letter.offset);
    json.key("timestamp").value(letter.timestamp);
    json.key("state").value(!origin               ? "unknown"
                            : !origin->is_skipped ? "unskipped"
                            : is_replayed         ? "replayed"
                                                  : "pending");
    if (origin) {
      json.key("origin").object([&] {
        json.key("topic").value(monitor.clean(origin->topic));
        json.key("partition").value(origin->partition);
        json.key("offset").value(origin->offset);
      });
      json.key("stage").value(monitor.clean(origin->stage));
      json.key("plugin").value(monitor.clean(origin->plugin));
      json.key("cause").value(monitor.clean(origin->cause));
    }
    for (const auto& [name, part] : parts_of(origin ? record_in(letter, *origin) : letter)) {
      json.key(name).value(monitor.clean(part));
    }
  });
  return json.text();
}

Response list_letters(const Request& request, const ConnectorPlan& plan) {
  const int64_t limit = query_integer(request, "limit", 1, 500).value_or(100);
  const bool includes_replayed = query_flag(request, "all", false);
  const Place start = start_of(request);
  Monitor monitor({plan.name}, plan.redactor, true);
  std::vector<std::string> letters;
  std::optional<Place> next;
  try {
    LetterTopic topic({plan, monitor, system_clock()});
    const std::vector<LetterTopic::Extent> extents = topic.extents(topic.name(), {});
    const Millis deadline = system_clock().now() + longest_search;
    for (int64_t partition = start.first; partition < std::ssize(extents) && !next; ++partition) {
      const LetterTopic::Extent& extent = extents[partition];
      const int64_t from =
          std::max(includes_replayed ? extent.first : extent.unreplayed, partition == start.first ? start.second : 0);
      topic.read({topic.name(), static_cast<int32_t>(partition)}, from, extent.end, {}, [&](const Message& letter) {
        const std::optional<LetterContext> origin = read_context(letter);
        const bool is_wanted = !origin || origin->connector == plan.name;
        if (is_wanted && std::ssize(letters) == limit) {
          next = {partition, letter.offset};
          return false;
        }
        if (is_wanted) letters.push_back(letter_json(letter, origin, letter.offset < extent.unreplayed, monitor));
        if (system_clock().now() > deadline) next = {partition, letter.offset + 1};
        return !next;
      });
    }
  } catch (const Error& error) {
    throw HttpError(503, monitor.clean(error.what()));
  }
  return json_reply(200, [&](JsonWriter& json) {
    json.object([&] {
      json.key("topic").value(monitor.clean(plan.errors.dead_letter_topic));
      json.key("letters").array(letters, [&](const std::string& letter) { json.raw(letter); });
      if (next) json.key("next").value(fmt::format("{}:{}", next->first, next->second));
    });
  });
}

// A listing waits for Kafka, and must leave threads for the rest of the API.
Response list_in_turn(const Request& request, const ConnectorPlan& plan) {
  static Turns turns("listings of dead letters");
  const auto turn = turns.take();
  return list_letters(request, plan);
}

std::function<bool()> while_unchanged(const Worker& worker, const std::string& name) {
  return [&worker, name, config = worker.view(name).config] {
    try {
      return worker.view(name).config == config;
    } catch (const std::exception&) {
      return false;
    }
  };
}

}  // namespace

void add_dead_letter_routes(Router& router, const Worker& worker, Replays& replays) {
  const auto progress = [&](int status, const Request& request) {
    return json_reply(status, [&](JsonWriter& json) { replays.write_progress(json, name_in(request)); });
  };
  const std::string letters = "/connectors/{name}/dead-letters";
  router.add("GET", letters,
             [&](const Request& request) { return list_in_turn(request, with_letters(plan_in(request, worker))); });
  router.add("POST", letters + "/replay", [&, progress](const Request& request) {
    auto is_wanted = while_unchanged(worker, name_in(request));
    replays.start(with_letters(worker.plan_to_run(name_in(request))), query_flag(request, "force", false),
                  std::move(is_wanted));
    return progress(202, request);
  });
  router.add("GET", letters + "/replay", [progress](const Request& request) { return progress(200, request); });
  router.add("DELETE", letters + "/replay", [&, progress](const Request& request) {
    replays.cancel(name_in(request));
    return progress(202, request);
  });
}

}  // namespace graft::core
