#include "core/rest/preview_routes.hpp"

#include <fmt/format.h>

#include "core/base/deadline.hpp"
#include "core/base/text.hpp"
#include "core/config/documents.hpp"
#include "core/config/offline.hpp"
#include "core/preview/rendering.hpp"
#include "core/reference/catalog.hpp"
#include "core/rest/turns.hpp"

namespace graft::core {
namespace {

using namespace preview;

constexpr size_t largest_request = size_t{256} << 10U;
constexpr size_t most_records = 1000;
constexpr int64_t largest_graph = int64_t{32} << 20U;
constexpr size_t largest_reply = size_t{8} << 20U;
constexpr Millis longest_time(5000);

std::vector<SampleRecord> samples_in(const Tree& records) {
  if (records.kind == Tree::string) return read_samples(records.text);
  std::vector<SampleRecord> samples;
  for (const Tree& record : records.items()) samples.push_back(read_sample(record));
  return samples;
}

Response refusal(const std::vector<Problem>& problems) {
  return json_reply(400, [&](JsonWriter& json) {
    json.object([&] {
      json.key("error_code").value(400);
      json.key("message").value(trim(describe(problems)));
      json.key("problems").array(problems, [&](const Problem& problem) {
        json.map(Config{{"key", printable(problem.key)}, {"message", printable(problem.message)}});
      });
    });
  });
}

Response preview_reply(const Worker& worker, const Registry& registry, const WorkerConfig& settings,
                       const Request& request) {
  const auto asked = request.query.find("format");
  const std::string format = asked == request.query.end() ? "json" : lower(asked->second);
  if (format != "json" && format != "text" && format != "svg") throw HttpError(400, "format is json, text or svg");
  if (request.body.size() > largest_request) throw HttpError(413, "A preview takes at most 256 KiB");
  const Tree body = read_tree(typed_text(request.body), Syntax::json);
  body.allow_only({"config", "records"});
  if (body.children.size() < 2) throw HttpError(400, R"(A preview needs "config" and "records")");
  Config config = parse_json_config(body.find("config")->json()).config;
  worker.refuse_if_quarantined(std::string(trim(config.try_emplace("name", "preview").first->second)));
  const std::vector<SampleRecord> samples = samples_in(*body.find("records"));
  if (samples.size() > most_records)
    throw HttpError(413, fmt::format("A preview takes at most {} records", most_records));

  // No reference is resolved: a template or a transform would show its value, in a form that no redactor could find.
  Validation validation = validate_offline(registry, settings, Providers::none(), config);
  if (!validation.problems.empty()) return refusal(validation.problems);
  const Deadline deadline(longest_time);
  const Outcome outcome =
      run(registry, std::move(validation.plan), samples, {.graph_bytes = largest_graph, .stop = deadline.token()});
  Response reply = format == "json"  ? Response{200, as_json(outcome)}
                   : format == "svg" ? Response{200, as_svg(outcome), {}, "image/svg+xml"}
                                     : Response{200, as_text(outcome, 0), {}, "text/plain; charset=utf-8"};
  if (reply.body.size() > largest_reply) throw HttpError(413, "The preview is over 8 MiB; send fewer records");
  return reply;
}

}  // namespace

void add_preview_routes(Router& router, const Worker& worker, const Registry& registry, const WorkerConfig& settings) {
  router.add("GET", "/plugins", [&registry](const Request&) {
    return Response{200, reference::catalog_json(reference::Catalog(registry))};
  });
  router.add("POST", "/preview", [&, turns = std::make_shared<Turns>("previews")](const Request& request) {
    const auto turn = turns->take();
    try {
      return preview_reply(worker, registry, settings, request);
    } catch (const std::invalid_argument& error) {
      throw HttpError(400, error.what());
    } catch (const Error& error) {
      if (error.status() == GRAFT_CANCELLED) throw HttpError(413, "The preview took over 5 s; send fewer records");
      throw HttpError(400, error.what());
    }
  });
}

}  // namespace graft::core
