// What a config would change. The worker works that out, since only it knows the secret keys of all its plugins.
#include "core/base/text.hpp"
#include "core/config/documents.hpp"
#include "core/operations/routes.hpp"

namespace graft::core {
namespace {

std::optional<Config> stored_config(const Worker& worker, const std::string& name) {
  try {
    return worker.view(name).config;
  } catch (const NotFound&) {
    return std::nullopt;
  }
}

// A secret that the API masks counts as changed: to say that it is the same would let callers guess the stored one.
std::set<std::string> changed_keys(const Config& old, const Config& sent, const Config& shown) {
  std::set<std::string> keys;
  for (const auto& [key, value] : old) {
    if (!shown.contains(key)) keys.insert(key);
  }
  for (const auto& [key, value] : shown) {
    if (!old.contains(key) || old.at(key) != value || sent.at(key) != value) keys.insert(key);
  }
  return keys;
}

Response diff(const Request& request, const Worker& worker, const Secrets& secrets) {
  const std::string name(trim(name_in(request)));
  Config sent = parse_json_config(request.body).config;
  if (trim(sent.try_emplace("name", name).first->second) != name) {
    throw std::invalid_argument("the name in the config differs from the one in the path");
  }
  const Validation validation = worker.validate(sent);
  const std::optional<Config> stored = stored_config(worker, name);
  const Config old = secrets.with_masks(stored.value_or(Config()));
  const Config shown = secrets.with_masks(sent);
  const std::set<std::string> keys = changed_keys(stored.value_or(Config()), sent, secrets.masked(sent));
  return json_reply(200, [&](JsonWriter& json) {
    json.object([&] {
      json.key("exists").value(stored.has_value());
      json.key("changes").array(keys, [&](const std::string& key) {
        Config change{{"key", key}};
        if (old.contains(key)) change["old"] = old.at(key);
        if (shown.contains(key)) change["new"] = shown.at(key);
        json.map(change);
      });
      json.key("problems").array(validation.problems, [&](const Problem& problem) {
        json.map(Config{{"key", problem.key}, {"message", problem.message}});
      });
      json.key("notices").array(validation.plan.notices);
    });
  });
}

}  // namespace

void add_diff_route(Router& router, const Worker& worker, const Secrets& secrets) {
  router.add("POST", "/connectors/{name}/diff", [&](const Request& request) { return diff(request, worker, secrets); });
}

}  // namespace graft::core
