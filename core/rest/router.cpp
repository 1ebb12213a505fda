#include "core/rest/router.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "core/base/log.hpp"
#include "core/base/text.hpp"
#include "core/cluster/refusals.hpp"

namespace graft::core {

void Router::add(std::string method, std::string_view path, Handler handler) {
  log(Level::debug, fmt::format("The REST API has {} {}", method, path));
  Route& route = routes_.emplace_back(std::move(method), std::vector<std::string>(), std::move(handler));
  for (const auto segment : std::views::split(path, '/')) {
    if (!segment.empty()) route.path.emplace_back(segment.begin(), segment.end());
  }
}

Response Router::handle(const Request& request) const {
  try {
    return route(request);
  } catch (const NotFound& error) {
    return error_response(404, error.what());
  } catch (const Conflict& error) {
    return error_response(409, error.what());
  } catch (const InvalidConfig& error) {
    return error_response(400, std::string(error.what()) +
                                   "You can also find the above list of errors at the endpoint "
                                   "`/connector-plugins/{connectorType}/config/validate`");
  } catch (const std::invalid_argument& error) {
    return error_response(400, fmt::format("The request is wrong: {}", error.what()));
  }
}

Response Router::route(const Request& request) const {
  const auto fits = [](std::string_view pattern, std::string_view segment) {
    return pattern.starts_with('{') || pattern == segment;
  };
  std::vector<std::string_view> methods;
  for (const auto& [method, path, handler] : routes_) {
    if (!std::ranges::equal(path, request.path, fits)) continue;
    if (method == request.method) return handler(request);
    methods.push_back(method);
  }
  if (methods.empty()) return error_response(404, "HTTP 404 Not Found");
  Response refusal = error_response(405, "HTTP 405 Method Not Allowed");
  refusal.headers["Allow"] = fmt::to_string(fmt::join(methods, ", "));
  return refusal;
}

Response json_reply(int status, const std::function<void(JsonWriter&)>& write_body) {
  JsonWriter json;
  write_body(json);
  return {status, json.text()};
}

bool query_flag(const Request& request, const std::string& name, bool fallback) {
  const auto found = request.query.find(name);
  return found == request.query.end() ? fallback : lower(found->second) == "true";
}

}  // namespace graft::core
