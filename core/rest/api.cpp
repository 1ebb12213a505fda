#include "core/rest/api.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/base/text.hpp"
#include "core/base/version.hpp"
#include "core/config/documents.hpp"
#include "core/rest/bodies.hpp"
#include "core/rest/logger_routes.hpp"
#include "core/rest/offset_routes.hpp"
#include "core/rest/plugin_routes.hpp"
#include "embedded/api_files.hpp"

namespace graft::core {
namespace {

// Tools choose features by this, so it is the Kafka release whose API is followed.
constexpr std::string_view kafka_version = "4.3.0";

int task_in(const Request& request) {
  const auto task = parse_integer(request.path.at(3));
  return task && std::in_range<int>(*task) ? static_cast<int>(*task) : -1;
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

// Java's HttpURLConnection also asks for HTML by default, and for GIFs, which browsers do not.
bool is_from_browser(const Request& request) {
  const std::string accepted = lower(value_or(request.headers, "accept"));
  return accepted.starts_with("text/html") && !accepted.contains("image/gif");
}

class Api {
 public:
  Api(Worker& worker, const WorkerConfig& config, const WorkerIdentity& identity)
      : worker_(worker), config_(config), identity_(identity) {}
  Response root(const Request& request) const;
  Response health(const Request& request) const;
  Response list(const Request& request) const;
  Response create(const Request& request) const;
  Response get(const Request& request) const;
  Response remove(const Request& request) const;
  Response get_config(const Request& request) const;
  Response put_config(const Request& request) const;
  Response status(const Request& request) const;
  Response set_target(const Request& request) const;
  Response restart(const Request& request) const;
  Response task_status(const Request& request) const;
  Response restart_task(const Request& request) const;
  Response patch_config(const Request& request) const;
  Response tasks(const Request& request) const;
  Response topics(const Request& request) const;
  Response reset_topics(const Request& request) const;

 private:
  Response put(const Request& request, Config config, Worker::Existing existing, State initial) const;

  Worker& worker_;
  const WorkerConfig& config_;
  const WorkerIdentity& identity_;
};

Response Api::root(const Request& request) const {
  if (is_from_browser(request)) return {302, "", {{"Location", "console/"}}};
  return json_reply(200, [&](JsonWriter& json) {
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
  if (!worker_.is_ready()) {
    return json_reply(503, [](JsonWriter& json) {
      json.map(Config{{"status", "starting"}, {"message", "Worker is waiting for its group to share out the tasks."}});
    });
  }
  return json_reply(200, [](JsonWriter& json) {
    json.map(
        Config{{"status", "healthy"}, {"message", "Worker has completed startup and is ready to handle requests."}});
  });
}

Response Api::list(const Request& request) const {
  const auto [first, last] = request.query.equal_range("expand");
  if (first == last) return json_reply(200, [&](JsonWriter& json) { json.array(worker_.names()); });
  const auto expands = [&](std::string_view part) {
    return std::any_of(first, last, [&](const auto& parameter) { return parameter.second == part; });
  };
  return json_reply(200, [&](JsonWriter& json) {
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
  Response response = json_reply(is_new ? 201 : 200, [&](JsonWriter& json) { write_info(json, worker_.view(name)); });
  if (is_new) {
    response.headers["Location"] = fmt::format(
        "http://{}/connectors/{}", value_or(request.headers, "host", identity_.id), encode_path_segment(name));
  }
  return response;
}

Response Api::get(const Request& request) const {
  return json_reply(200, [&](JsonWriter& json) { write_info(json, worker_.view(name_in(request))); });
}

Response Api::remove(const Request& request) const {
  worker_.remove(name_in(request));
  return {204};
}

Response Api::get_config(const Request& request) const {
  return json_reply(200, [&](JsonWriter& json) { json.map(worker_.view(name_in(request)).config); });
}

Response Api::patch_config(const Request& request) const {
  const ConfigPatch patch = config_with_nulls(request);
  worker_.patch(name_in(request), patch.changed, patch.removed);
  return get(request);
}

Response Api::tasks(const Request& request) const {
  return json_reply(200, [&](JsonWriter& json) { write_task_configs(json, worker_.view(name_in(request))); });
}

Response Api::topics(const Request& request) const {
  if (!config_.tracks_topics) throw HttpError(403, "Topic tracking is disabled.");
  const std::string& name = name_in(request);
  return json_reply(200, [&](JsonWriter& json) {
    json.object([&] { json.key(printable(name)).object([&] { json.key("topics").array(worker_.topics(name)); }); });
  });
}

Response Api::reset_topics(const Request& request) const {
  if (!config_.tracks_topics) throw HttpError(403, "Topic tracking is disabled.");
  if (!config_.allows_topics_reset) throw HttpError(403, "Topic tracking reset is disabled.");
  worker_.reset_topics(name_in(request));
  return {202};
}

Response Api::status(const Request& request) const {
  const std::string& name = name_in(request);
  const ConnectorView connector =
      or_not_found("No status found for connector " + name, [&] { return worker_.view(name); });
  return json_reply(200, [&](JsonWriter& json) { write_status(json, connector, identity_.id); });
}

Response Api::set_target(const Request& request) const {
  const std::string& verb = request.path.back();
  const State target = verb == "pause" ? State::paused : verb == "stop" ? State::stopped : State::running;
  or_not_found("Unknown connector " + name_in(request), [&] { worker_.set_target(name_in(request), target); });
  return {target == State::stopped ? 204 : 202};
}

Response Api::restart(const Request& request) const {
  const bool include_tasks = query_flag(request, "includeTasks", false);
  const bool only_failed = query_flag(request, "onlyFailed", false);
  const ConnectorView connector = or_not_found("Unknown connector: " + name_in(request), [&] {
    return worker_.restart(name_in(request), include_tasks, only_failed);
  });
  if (!include_tasks && !only_failed) return {204};
  return json_reply(202, [&](JsonWriter& json) { write_status(json, connector, identity_.id); });
}

Response Api::task_status(const Request& request) const {
  const std::string absent = fmt::format("No status found for task {}-{}", name_in(request), request.path.at(3));
  const ConnectorView connector = or_not_found(absent, [&] { return worker_.view(name_in(request)); });
  const auto task = std::ranges::find(connector.tasks, task_in(request), &TaskStatus::id);
  if (task == connector.tasks.end()) throw NotFound(absent);
  return json_reply(200, [&](JsonWriter& json) { write_task_status(json, connector, *task); });
}

Response Api::restart_task(const Request& request) const {
  or_not_found("Unknown connector: " + name_in(request), [&] { worker_.view(name_in(request)); });
  worker_.restart_task(name_in(request), task_in(request));
  return {204};
}

}  // namespace

void add_connect_routes(Router& router, Worker& worker, const Validator& validator, const WorkerConfig& config,
                        const WorkerIdentity& identity) {
  const Api api(worker, config, identity);
  add_offset_routes(router, worker);
  add_logger_routes(router, worker);
  add_plugin_routes(router, worker, validator);
  const auto add = [&](const char* method, std::string_view path, Response (Api::*handler)(const Request&) const) {
    router.add(method, path, std::bind_front(handler, api));
  };
  router.add("GET", "/openapi.yaml", [](const Request& /*request*/) {
    return Response{200, std::string(embedded::api_files.at("openapi.yaml")), {}, "application/yaml"};
  });
  add("GET", "/", &Api::root);
  add("GET", "/health", &Api::health);
  add("GET", "/connectors", &Api::list);
  add("POST", "/connectors", &Api::create);
  add("GET", "/connectors/{name}", &Api::get);
  add("DELETE", "/connectors/{name}", &Api::remove);
  add("GET", "/connectors/{name}/config", &Api::get_config);
  add("PUT", "/connectors/{name}/config", &Api::put_config);
  add("PATCH", "/connectors/{name}/config", &Api::patch_config);
  add("GET", "/connectors/{name}/tasks", &Api::tasks);
  add("GET", "/connectors/{name}/topics", &Api::topics);
  add("PUT", "/connectors/{name}/topics/reset", &Api::reset_topics);
  add("GET", "/connectors/{name}/status", &Api::status);
  add("PUT", "/connectors/{name}/pause", &Api::set_target);
  add("PUT", "/connectors/{name}/resume", &Api::set_target);
  add("PUT", "/connectors/{name}/stop", &Api::set_target);
  add("POST", "/connectors/{name}/restart", &Api::restart);
  add("GET", "/connectors/{name}/tasks/{task}/status", &Api::task_status);
  add("POST", "/connectors/{name}/tasks/{task}/restart", &Api::restart_task);
}

}  // namespace graft::core
