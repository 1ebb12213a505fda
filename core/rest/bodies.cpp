#include "core/rest/bodies.hpp"

#include <array>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

std::string_view type_of(const ConnectorClass& connector_class) {
  return connector_class.is_source ? "source" : "sink";
}

std::string_view type_of(const ConnectorView& connector) {
  return connector.connector_class ? type_of(*connector.connector_class) : "unknown";
}

void write_state(JsonWriter& json, const ConnectorView& connector, State state, std::string_view trace,
                 std::string_view worker_id) {
  json.key("state").value(name_of(state));
  json.key("worker_id").value(worker_id);
  if (connector.connector_class) json.key("version").value(connector.connector_class->version);
  if (!trace.empty()) json.key("trace").value(trace);
}

void write_task_id(JsonWriter& json, const ConnectorView& connector, const TaskStatus& task) {
  json.object([&] {
    json.key("connector").value(connector.name);
    json.key("task").value(task.id);
  });
}

// Kafka Connect's tools know only its own types of plugin, so decoders, sinks and sources are not listed.
std::string_view listed_type(const Plugin& plugin) {
  switch (plugin.declaration.kind) {
    case GRAFT_CONVERTER:
      return plugin.has(GRAFT_FOR_HEADERS) ? "header_converter" : "converter";
    case GRAFT_TRANSFORM:
      return "transformation";
    case GRAFT_PREDICATE:
      return "predicate";
    default:
      return "";
  }
}

void write_optional(JsonWriter& json, const char* text) {
  if (text == nullptr) {
    json.null();
  } else {
    json.value(text);
  }
}

std::string group_of(std::string_view key) {
  return std::string(key.contains('.') ? key.substr(0, key.find('.')) : "Common");
}

void write_definition(JsonWriter& json, const std::string& key, const graft_option& option, int order) {
  // In the order of the ABI's types. A duration may be typed with units.
  constexpr std::array<std::string_view, 5> types{"STRING", "BOOLEAN", "LONG", "STRING", "LIST"};
  const bool is_required = (option.flags & (GRAFT_REQUIRED | GRAFT_PER_TOPIC)) == GRAFT_REQUIRED;
  json.object([&] {
    json.key("name").value(key);
    json.key("type").value((option.flags & GRAFT_SECRET) != 0 ? "PASSWORD" : types.at(option.type));
    json.key("required").value(is_required);
    write_optional(json.key("default_value"), option.fallback);
    json.key("importance").value(is_required ? "HIGH" : "MEDIUM");
    json.key("documentation").value(option.doc);
    json.key("group").value(group_of(key));
    json.key("order").value(order);
    json.key("order_in_group").value(order);
    json.key("width").value("NONE");
    json.key("display_name").value(key);
    json.key("dependents").array(std::array<int, 0>());
  });
}

void write_value(JsonWriter& json, const std::string& key, const graft_option& option, const Validation& validation,
                 const Config& config) {
  std::vector<std::string> errors;
  for (const Problem& problem : validation.problems) {
    if (problem.key == key) errors.push_back(problem.message);
  }
  json.object([&] {
    json.key("name").value(key);
    write_optional(json.key("value"), config.contains(key) ? config.at(key).c_str() : option.fallback);
    json.key("recommended_values").array(split_list(option.choices != nullptr ? option.choices : ""));
    json.key("errors").array(errors);
    json.key("visible").value(true);
  });
}

// The declared keys, then any other key that has a problem.
std::vector<Definition> listed_keys(const Validation& validation) {
  std::vector<Definition> listed = validation.definitions;
  std::erase_if(listed, [](const Definition& definition) { return definition.key.ends_with('*'); });
  for (const Problem& problem : validation.problems) {
    if (!std::ranges::contains(listed, problem.key, &Definition::key)) listed.push_back({problem.key, {.doc = ""}});
  }
  return listed;
}

}  // namespace

Config flat_config(const Request& request) {
  ConfigDocument document = parse_json_config(request.body);
  if (document.is_wrapped)
    throw HttpError(400, R"(This path takes the config alone, without "name" and "config" around it)");
  return std::move(document.config);
}

ConfigPatch config_with_nulls(const Request& request) {
  try {
    return parse_json_patch(request.body);
  } catch (const std::invalid_argument&) {
    flat_config(request);  // has better words for a config that is wrapped
    throw;
  }
}

Response error_response(int status, std::string_view message) {
  // A path can bring any bytes into a message, which must still be JSON.
  std::string lines;
  for (size_t end = message.find('\n'); end != std::string_view::npos; end = message.find('\n')) {
    lines += printable(message.substr(0, end)) + "\n";
    message.remove_prefix(end + 1);
  }
  JsonWriter json;
  json.object([&] {
    json.key("error_code").value(status);
    json.key("message").value(lines + printable(message));
  });
  return {status, json.text()};
}

void write_info(JsonWriter& json, const ConnectorView& connector) {
  json.object([&] {
    json.key("name").value(connector.name);
    json.key("config").map(connector.config);
    json.key("tasks").array(connector.tasks, [&](const TaskStatus& task) { write_task_id(json, connector, task); });
    json.key("type").value(type_of(connector));
  });
}

void write_status(JsonWriter& json, const ConnectorView& connector, std::string_view worker_id) {
  json.object([&] {
    json.key("name").value(connector.name);
    json.key("connector").object([&] { write_state(json, connector, connector.state, connector.trace, worker_id); });
    json.key("tasks").array(connector.tasks, [&](const TaskStatus& task) { write_task_status(json, connector, task); });
    json.key("type").value(type_of(connector));
  });
}

void write_task_status(JsonWriter& json, const ConnectorView& connector, const TaskStatus& task) {
  json.raw(task_status_json(task, connector.connector_class ? connector.connector_class->version : ""));
}

// Each task reads the whole config.
void write_task_configs(JsonWriter& json, const ConnectorView& connector) {
  json.array(connector.tasks, [&](const TaskStatus& task) {
    json.object([&] {
      write_task_id(json.key("id"), connector, task);
      json.key("config").map(connector.config);
    });
  });
}

void write_definitions(JsonWriter& json, const std::vector<Definition>& definitions) {
  std::map<std::string, int> group_sizes;
  json.array(listed_keys({.definitions = definitions}), [&](const Definition& each) {
    write_definition(json, each.key, each.option, ++group_sizes[group_of(each.key)]);
  });
}

void write_plugins(JsonWriter& json, const Validator& validator, bool connectors_only) {
  std::vector<Config> rows;
  const auto add = [&](std::string_view name, std::string_view type, std::string_view version) {
    rows.push_back({{"class", std::string(name)}, {"type", std::string(type)}, {"version", std::string(version)}});
  };
  for (const ConnectorClass& each : validator.classes()) add(each.name, type_of(each), each.version);
  for (const Plugin& plugin : validator.registry().all()) {
    if (!connectors_only && !listed_type(plugin).empty()) add(plugin.name(), listed_type(plugin), plugin.version());
  }
  json.array(rows, [&](const Config& row) { json.map(row); });
}

void write_validation(JsonWriter& json, const Validation& validation, const Config& config) {
  const std::vector<Definition> listed = listed_keys(validation);
  std::vector<std::string> groups;
  for (const Definition& definition : listed) {
    if (!std::ranges::contains(groups, group_of(definition.key))) groups.push_back(group_of(definition.key));
  }
  std::map<std::string, int> group_sizes;
  json.object([&] {
    json.key("name").value(value_or(config, "connector.class"));
    json.key("error_count").value(std::ssize(validation.problems));
    json.key("groups").array(groups);
    json.key("configs").array(listed, [&](const Definition& each) {
      json.object([&] {
        write_definition(json.key("definition"), each.key, each.option, ++group_sizes[group_of(each.key)]);
        write_value(json.key("value"), each.key, each.option, validation, config);
      });
    });
  });
}

}  // namespace graft::core
