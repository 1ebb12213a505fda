#include "core/rest/api.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "core/base/text.hpp"
#include "core/base/version.hpp"
#include "core/config/documents.hpp"
#include "core/rest/bodies.hpp"
#include "core/rest/request_guard.hpp"

namespace graft::core {
namespace {

// Tools choose features by this, so it is the Kafka release whose API is followed.
constexpr std::string_view kafka_version = "4.3.0";

Response reply(int status, const auto& write_body) {
  JsonWriter json;
  write_body(json);
  return {status, json.text()};
}

const std::string& name_in(const Request& request) { return request.path.at(1); }

bool flag(const Request& request, const std::string& name, bool fallback) {
  const auto found = request.query.find(name);
  return found == request.query.end() ? fallback : lower(found->second) == "true";
}

int task_in(const Request& request) {
  const auto task = parse_integer(request.path.at(3));
  return task && std::in_range<int>(*task) ? static_cast<int>(*task) : -1;
}

Config flat_config(const Request& request) {
  ConfigDocument document = parse_json_config(request.body);
  if (document.is_wrapped)
    throw HttpError(400, R"(This path takes the config alone, without "name" and "config" around it)");
  return std::move(document.config);
}

// Kafka Connect words the absence of a connector differently from path to path.
template <class Action>
auto or_not_found(const std::string& message, const Action& action) {
  try {
    return action();
  } catch (const NotFound&) {
    throw NotFound(message);
  }
}

std::string_view without_suffix(std::string_view name) {
  constexpr std::string_view suffix = "Connector";
  return name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name;
}

}  // namespace

Response Api::handle(const Request& request) const {
  refuse_other_origins(request, identity_.host_names, identity_.accepts_any_host_name);
  try {
    return route(request);
  } catch (const NotFound& error) {
    return error_response(404, error.what());
  } catch (const AlreadyExists& error) {
    return error_response(409, error.what());
  } catch (const InvalidConfig& error) {
    return error_response(400, std::string(error.what()) +
                                   "You can also find the above list of errors at the endpoint "
                                   "`/connector-plugins/{connectorType}/config/validate`");
  } catch (const std::invalid_argument& error) {
    return error_response(400, fmt::format("The request is wrong: {}", error.what()));
  }
}

Response Api::route(const Request& request) const {
  struct Route {
    std::string_view method;
    std::vector<std::string_view> path;
    Response (Api::*handler)(const Request&) const;
  };
  static const std::vector<Route> routes{{"GET", {}, &Api::root},
                                         {"GET", {"health"}, &Api::health},
                                         {"GET", {"connectors"}, &Api::list},
                                         {"POST", {"connectors"}, &Api::create},
                                         {"GET", {"connectors", "*"}, &Api::get},
                                         {"DELETE", {"connectors", "*"}, &Api::remove},
                                         {"GET", {"connectors", "*", "config"}, &Api::get_config},
                                         {"PUT", {"connectors", "*", "config"}, &Api::put_config},
                                         {"GET", {"connectors", "*", "status"}, &Api::status},
                                         {"PUT", {"connectors", "*", "pause"}, &Api::set_target},
                                         {"PUT", {"connectors", "*", "resume"}, &Api::set_target},
                                         {"PUT", {"connectors", "*", "stop"}, &Api::set_target},
                                         {"POST", {"connectors", "*", "restart"}, &Api::restart},
                                         {"GET", {"connectors", "*", "tasks", "*", "status"}, &Api::task_status},
                                         {"POST", {"connectors", "*", "tasks", "*", "restart"}, &Api::restart_task},
                                         {"GET", {"connector-plugins"}, &Api::plugins},
                                         {"PUT", {"connector-plugins", "*", "config", "validate"}, &Api::validate}};

  const auto fits = [](std::string_view pattern, std::string_view segment) {
    return pattern == "*" || pattern == segment;
  };
  std::vector<std::string_view> methods;
  for (const auto& [method, path, handler] : routes) {
    if (!std::ranges::equal(path, request.path, fits)) continue;
    if (method == request.method) return (this->*handler)(request);
    methods.push_back(method);
  }
  if (methods.empty()) return error_response(404, "HTTP 404 Not Found");
  Response refusal = error_response(405, "HTTP 405 Method Not Allowed");
  refusal.headers["Allow"] = fmt::to_string(fmt::join(methods, ", "));
  return refusal;
}

Response Api::root(const Request& /*request*/) const {
  return reply(200, [&](JsonWriter& json) {
    json.object([&] {
      json.key("version").value(kafka_version);
      json.key("commit").value(fmt::format("graft-{}", version));
      if (const auto cluster = identity_.kafka_cluster_id()) {
        json.key("kafka_cluster_id").value(*cluster);
      } else {
        json.key("kafka_cluster_id").null();
      }
    });
  });
}

Response Api::health(const Request& /*request*/) const {
  return reply(200, [](JsonWriter& json) {
    json.map(
        Config{{"status", "healthy"}, {"message", "Worker has completed startup and is ready to handle requests."}});
  });
}

Response Api::list(const Request& request) const {
  const auto [first, last] = request.query.equal_range("expand");
  if (first == last) return reply(200, [&](JsonWriter& json) { json.array(worker_.names()); });
  const auto expands = [&](std::string_view part) {
    return std::any_of(first, last, [&](const auto& parameter) { return parameter.second == part; });
  };
  return reply(200, [&](JsonWriter& json) {
    json.object([&] {
      for (const ConnectorView& connector : worker_.views()) {
        json.key(connector.name).object([&] {
          if (expands("status")) write_status(json.key("status"), connector, identity_.id);
          if (expands("info")) write_info(json.key("info"), connector);
        });
      }
    });
  });
}

Response Api::create(const Request& request) const {
  ConfigDocument document = parse_json_config(request.body);
  if (!document.is_wrapped) throw HttpError(400, R"(The body must be {"name": ..., "config": {...}})");
  const State initial = parse_target_state(document.initial_state);
  return put(request, std::move(document.config), Worker::Existing::refuse, initial);
}

Response Api::put_config(const Request& request) const {
  Config config = flat_config(request);
  const std::string& name = config.try_emplace("name", name_in(request)).first->second;
  if (trim(name) != trim(name_in(request))) {
    throw HttpError(400, fmt::format("Connector name configuration ({}) doesn't match connector name in the URL ({})",
                                     name, name_in(request)));
  }
  return put(request, std::move(config), Worker::Existing::replace, State::running);
}

Response Api::put(const Request& request, Config config, Worker::Existing existing, State initial) const {
  const std::string name(trim(value_or(config, "name")));
  const bool is_new = worker_.put(std::move(config), existing, initial);
  Response response = reply(is_new ? 201 : 200, [&](JsonWriter& json) { write_info(json, worker_.view(name)); });
  if (is_new) {
    response.headers["Location"] = fmt::format(
        "http://{}/connectors/{}", value_or(request.headers, "host", identity_.id), encode_path_segment(name));
  }
  return response;
}

Response Api::get(const Request& request) const {
  return reply(200, [&](JsonWriter& json) { write_info(json, worker_.view(name_in(request))); });
}

Response Api::remove(const Request& request) const {
  worker_.remove(name_in(request));
  return {204};
}

Response Api::get_config(const Request& request) const {
  return reply(200, [&](JsonWriter& json) { json.map(worker_.view(name_in(request)).config); });
}

Response Api::status(const Request& request) const {
  const std::string& name = name_in(request);
  const ConnectorView connector =
      or_not_found("No status found for connector " + name, [&] { return worker_.view(name); });
  return reply(200, [&](JsonWriter& json) { write_status(json, connector, identity_.id); });
}

Response Api::set_target(const Request& request) const {
  const std::string& verb = request.path.back();
  const State target = verb == "pause" ? State::paused : verb == "stop" ? State::stopped : State::running;
  or_not_found("Unknown connector " + name_in(request), [&] { worker_.set_target(name_in(request), target); });
  return {target == State::stopped ? 204 : 202};
}

Response Api::restart(const Request& request) const {
  const bool include_tasks = flag(request, "includeTasks", false);
  const bool only_failed = flag(request, "onlyFailed", false);
  const ConnectorView connector = or_not_found("Unknown connector: " + name_in(request), [&] {
    return worker_.restart(name_in(request), include_tasks, only_failed);
  });
  if (!include_tasks && !only_failed) return {204};
  return reply(202, [&](JsonWriter& json) { write_status(json, connector, identity_.id); });
}

Response Api::task_status(const Request& request) const {
  const std::string absent = fmt::format("No status found for task {}-{}", name_in(request), request.path.at(3));
  const ConnectorView connector = or_not_found(absent, [&] { return worker_.view(name_in(request)); });
  const auto task = std::ranges::find(connector.tasks, task_in(request), &TaskStatus::id);
  if (task == connector.tasks.end()) throw NotFound(absent);
  return reply(200, [&](JsonWriter& json) { write_task_status(json, connector, *task, identity_.id); });
}

Response Api::restart_task(const Request& request) const {
  worker_.restart_task(name_in(request), task_in(request));
  return {204};
}

Response Api::plugins(const Request& request) const {
  return reply(200, [&](JsonWriter& json) { write_plugins(json, validator_, flag(request, "connectorsOnly", true)); });
}

Response Api::validate(const Request& request) const {
  const Config config = flat_config(request);
  const Validation validation = worker_.validate(config);
  if (!validation.connector_class) {
    const auto about_class = std::ranges::find(validation.problems, "connector.class", &Problem::key);
    throw HttpError(400,
                    about_class != validation.problems.end() ? about_class->message : describe(validation.problems));
  }
  const std::string& included = validation.connector_class->name;
  if (!without_suffix(included).ends_with(without_suffix(name_in(request)))) {
    throw HttpError(
        400, fmt::format("Included connector type {} does not match request type {}", included, name_in(request)));
  }
  return reply(200, [&](JsonWriter& json) { write_validation(json, validation, validator_.secrets().masked(config)); });
}

}  // namespace graft::core
