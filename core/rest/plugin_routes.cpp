#include "core/rest/plugin_routes.hpp"

#include <fmt/format.h>

#include "core/rest/bodies.hpp"

namespace graft::core {
namespace {

std::string_view without_suffix(std::string_view name) {
  constexpr std::string_view suffix = "Connector";
  return name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name;
}

Response list(const Validator& validator, const Request& request) {
  return json_reply(
      200, [&](JsonWriter& json) { write_plugins(json, validator, query_flag(request, "connectorsOnly", true)); });
}

Response options_of(const Worker& worker, const Validator& validator, const Request& request) {
  const auto reply = [](const std::vector<Definition>& definitions) {
    return json_reply(200, [&](JsonWriter& json) { write_definitions(json, definitions); });
  };
  if (const auto found = validator.find_class(name_in(request))) {
    return reply(worker.validate({{"connector.class", found->name}}).definitions);
  }
  for (const uint32_t kind : {GRAFT_CONVERTER, GRAFT_TRANSFORM, GRAFT_PREDICATE}) {
    const Plugin* plugin = validator.registry().find(kind, name_in(request));
    if (plugin == nullptr) continue;
    std::vector<Definition> definitions;
    for (const graft_option& option : plugin->options) definitions.push_back({option.name, option});
    return reply(definitions);
  }
  throw NotFound(fmt::format("Unknown plugin {}.", name_in(request)));
}

Response validate(const Worker& worker, const Validator& validator, const Request& request) {
  const auto [config, nulls] = config_with_nulls(request);
  Validation validation = worker.validate(config);
  for (const std::string& key : nulls) {
    validation.problems.push_back({key, "Null value can not be supplied as the configuration value."});
  }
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
  return json_reply(200,
                    [&](JsonWriter& json) { write_validation(json, validation, validator.secrets().masked(config)); });
}

}  // namespace

void add_plugin_routes(Router& router, const Worker& worker, const Validator& validator) {
  router.add("GET", "/connector-plugins", std::bind_front(list, std::cref(validator)));
  router.add("GET", "/connector-plugins/{plugin}/config",
             std::bind_front(options_of, std::cref(worker), std::cref(validator)));
  router.add("PUT", "/connector-plugins/{plugin}/config/validate",
             std::bind_front(validate, std::cref(worker), std::cref(validator)));
}

}  // namespace graft::core
