// A worker's REST API, for the commands that talk to one.
#pragma once

#include <memory>

#include "core/base/json_members.hpp"
#include "core/cli/command.hpp"

namespace graft::core {

using Json = rapidjson::Value;

// Adds --json, and the options that say where the worker is and who is asking.
Command against_worker(Command command);

// A positional that completes to the names of the connectors.
Parameter connector_parameter(Takes takes = Takes::text, bool is_required = true);

class WorkerClient {
 public:
  explicit WorkerClient(const Arguments& arguments, long timeout_seconds = 120);

  // Gives the reply, which is null if empty. Throws CommandError unless it is a success.
  rapidjson::Document call(const char* method, const std::string& path, const std::string& body = "");
  rapidjson::Document get(const std::string& path) { return call("GET", path); }

 private:
  void identify(const Arguments& arguments);

  std::unique_ptr<void, void (*)(void*)> curl_;
  std::string url_;  // without a user part or a closing slash
};

std::string percent_encoded(std::string_view text);
// /connectors/<name>
std::string connector_path(std::string_view name);

std::string json_text(const Json& value);

}  // namespace graft::core
