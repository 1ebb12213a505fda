#include "core/operations/metrics.hpp"
#include "core/operations/routes.hpp"

namespace graft::core {
namespace {

Response verdict(int status, const std::string& word) {
  return json_reply(status, [&](JsonWriter& json) { json.map(Config{{"status", word}}); });
}

}  // namespace

void add_monitoring_routes(Router& router, const Worker& worker) {
  router.add("GET", "/metrics", [&](const Request&) {
    return Response{.body = metrics_text(worker.views(), worker.is_ready()),
                    .content_type = "text/plain; version=0.0.4; charset=utf-8"};
  });
  router.add("GET", "/health/live", [](const Request&) { return verdict(200, "live"); });
  router.add("GET", "/health/ready",
             [&](const Request&) { return worker.is_ready() ? verdict(200, "ready") : verdict(503, "starting"); });
}

}  // namespace graft::core
