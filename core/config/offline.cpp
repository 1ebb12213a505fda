#include "core/config/offline.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/config/plugin_keys.hpp"

namespace graft::core {
namespace {

// Also behind a topic's prefix.
const graft_option* option_of(const Validation& validation, const std::string& key) {
  const Definition* best = nullptr;
  for (const Definition& each : validation.definitions) {
    if (("." + key).ends_with("." + each.key) && (best == nullptr || each.key.size() > best->key.size())) best = &each;
  }
  return best != nullptr ? &best->option : nullptr;
}

// False if the key's problem is a real one.
bool stand_in(const Validation& validation, const std::string& key, Config& config) {
  const graft_option* option = option_of(validation, key);
  if (option == nullptr) return false;
  const std::string value = value_or(config, key);
  static const Regex reference(R"((?s).*\$\{[^}]+:[^}]*\}.*)");
  if (!reference.matches(value) && !value.contains(mask)) return false;
  const std::string example = example_of(*option);
  if (!example.empty()) {
    config[key] = example;
  } else if ((option->flags & GRAFT_REQUIRED) == 0 && key != "topics") {
    config.erase(key);
  } else {
    return false;
  }
  return true;
}

// Such a key confines a plugin, so what stands in for it is the widest place that there is.
bool stand_in_for_worker(const Registry& registry, const Problem& problem, Config& worker) {
  for (const Plugin& plugin : registry.all()) {
    for (const graft_option& option : plugin.options) {
      if (!is_workers(option) || !problem.message.contains(fmt::format("required configuration \"{}\"", option.name)))
        continue;
      worker[option.name] = "/";
      return true;
    }
  }
  return false;
}

}  // namespace

std::string example_of(const graft_option& option) {
  constexpr std::string_view lead = "such as ";
  std::string_view doc = option.doc;
  if (option.fallback != nullptr) return option.fallback;
  if (option.choices != nullptr) return split_list(option.choices).at(0);
  const size_t start = lower(doc).find(lead);
  if (start == std::string::npos) return "";
  doc.remove_prefix(start + lead.size());
  doc = doc.substr(0, std::min({doc.find(", or "), doc.find(" or "), doc.find(". ")}));
  return std::string(doc.substr(0, doc.find_last_not_of(".,") + 1));
}

OfflineValidation validate_offline(const Registry& registry, const WorkerConfig& worker, const Providers& providers,
                                   const Config& config) {
  Resolved resolved = providers.resolve(config);
  WorkerConfig literal = worker;
  literal.providers = Providers::none();
  const Validator validator(registry, literal);
  Validation validation = validator.validate(resolved.config);
  std::vector<Problem> needs;
  // A preset's keys are judged only once those before them are right.
  for (int round = 0; round < 3; ++round) {
    bool has_changed = false;
    for (const Problem& problem : validation.problems) {
      const bool is_need = stand_in_for_worker(registry, problem, literal.resolved);
      if (is_need) needs.push_back(problem);
      has_changed |= is_need || stand_in(validation, problem.key, resolved.config);
    }
    if (!has_changed) break;
    validation = validator.validate(resolved.config);
  }
  Redactor provided;
  for (const std::string& value : resolved.provided) provided.add(trim(value));
  for (Problem& problem : validation.problems) problem.message = provided.redact(problem.message);
  return {std::move(validation), std::move(resolved.problems), std::move(needs)};
}

}  // namespace graft::core
