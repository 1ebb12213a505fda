// The JSON shapes of Kafka Connect's REST API.
#pragma once

#include "core/base/json.hpp"
#include "core/cluster/worker.hpp"
#include "core/config/documents.hpp"
#include "core/rest/http.hpp"

namespace graft::core {

// A config without "name" and "config" around it. The second admits nulls.
Config flat_config(const Request& request);
ConfigPatch config_with_nulls(const Request& request);

void write_info(JsonWriter& json, const ConnectorView& connector);
void write_status(JsonWriter& json, const ConnectorView& connector, std::string_view worker_id);
void write_task_status(JsonWriter& json, const ConnectorView& connector, const TaskStatus& task);
void write_task_configs(JsonWriter& json, const ConnectorView& connector);
void write_definitions(JsonWriter& json, const std::vector<Definition>& definitions);
void write_plugins(JsonWriter& json, const Validator& validator, bool connectors_only);
// `config` is what was validated, masked.
void write_validation(JsonWriter& json, const Validation& validation, const Config& config);

}  // namespace graft::core
