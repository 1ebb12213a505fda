#include "core/checks/lint.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <graft/outputs.hpp>
#include <ranges>

#include "core/base/text.hpp"
#include "core/config/documents.hpp"
#include "core/config/offline.hpp"
#include "core/config/plugin_keys.hpp"
#include "core/plugin/instance.hpp"
#include "core/reference/catalog.hpp"

namespace graft::core::checks {
namespace {

// The readers of all three formats word a place alike.
int number_after(std::string_view message, std::string_view word) {
  int number = 1;
  if (const size_t start = message.find(word); start != std::string_view::npos) {
    std::from_chars(message.data() + start + word.size(), message.data() + message.size(), number);
  }
  return number;
}

bool is_like(std::string_view key, std::string_view candidate) {
  const auto ends_with = [](std::string_view whole, std::string_view part) {
    return lower(whole).ends_with('.' + lower(part));
  };
  return ends_with(candidate, key) || ends_with(key, candidate);
}

class FileCheck {
 public:
  FileCheck(std::string path, ConfigDocument document, std::vector<LintFinding>& findings)
      : path_(std::move(path)), document_(std::move(document)), findings_(findings) {
    for (const KeyPlace& place : document_.places) {
      const auto [earlier, is_new] = places_.try_emplace(place.key, place);
      const int line = std::exchange(earlier->second, place).line;
      if (is_new || (document_.is_wrapped && place.key == "name") || !config().contains(place.key)) continue;
      add(false, place.key, fmt::format("\"{}\" is set on line {} too, and only the last counts.", place.key, line),
          "Remove one.");
    }
    for (const auto& [key, value] : config()) {
      static const Regex quoted(R"("[^"]*"|'[^']*')");
      if (!lower(path_).ends_with(".properties") || !quoted.matches(value)) continue;
      add(false, key, fmt::format("The quotes are part of the value of \"{}\".", key),
          "Remove them, unless that is meant.");
    }
  }

  bool is_connector() const {
    return document_.is_wrapped || std::ranges::any_of(config() | std::views::keys, [](const std::string& key) {
             return key == "connector.class" || near_spelling(key, {"connector.class"}) || key == "topics" ||
                    key == "sink" || key == "source";
           });
  }

  // Gives as much of the worker as is right, so that its connectors can still be checked.
  WorkerConfig check_worker() {
    definitions_ = reference::Catalog(Registry()).worker_keys;
    if (config().empty()) add(false, "", "The file sets no key.", "");
    Config usable = config();
    for (bool is_whole = true;; is_whole = false) {
      try {
        WorkerConfig worker(usable);
        add_notices(worker.warnings, worker.ignored_keys);
        return worker;
      } catch (const InvalidWorkerConfig& invalid) {
        const size_t size = usable.size();
        for (const Problem& problem : invalid.problems) {
          // What follows from an unresolved reference, or from a key that was taken out here, is not the file's fault.
          const bool is_repeat = usable.erase(problem.key) == 0 && config().contains(problem.key);
          if (problem.message.starts_with("Cannot resolve")) {
            add_unresolved(problem);
          } else if (is_whole && !is_repeat) {
            add_problem(problem);
          }
        }
        if (usable.size() < size) continue;
        add_notices({}, invalid.ignored_keys);
        return WorkerConfig();
      }
    }
  }

  void check_keys_of_plugins(const Registry& registry, const WorkerConfig& worker) {
    try {
      add_notices({}, check_plugin_keys(worker, registry));
    } catch (const InvalidWorkerConfig& invalid) {
      for (const Problem& problem : invalid.problems) {
        // Without the plugins, a slip such as plugin.file.root was only an unknown key.
        std::erase_if(findings_,
                      [&](const LintFinding& each) { return each.file == path_ && each.key == problem.key; });
        add_problem(problem);
      }
      add_notices({}, invalid.ignored_keys);
    }
  }

  void check_connector(const Registry& registry, const WorkerConfig& worker, bool has_worker_file) {
    Config named = config();
    named.try_emplace("name", std::filesystem::path(path_).stem());
    const OfflineValidation validation = validate_offline(registry, worker, worker.providers, named);
    definitions_ = validation.definitions;
    for (const Problem& problem : validation.unresolved) add_unresolved(problem);
    for (const Problem& problem : validation.needs_of_worker) {
      add(has_worker_file, problem.key, problem.message, "Set it in the worker's file, and name that file first.");
    }
    for (const Problem& problem : validation.problems) add_problem(problem);
    add_notices(validation.plan.notices, validation.ignored_keys);
    const std::vector<std::string> states{"RUNNING", "PAUSED", "STOPPED"};
    if (!std::ranges::contains(states, lower(trim(document_.initial_state)), lower)) {
      add(true, "initial_state", "A connector starts RUNNING, PAUSED or STOPPED.",
          std::string(trim(suggestion(document_.initial_state, states))));
    }
    if (validation.problems.empty()) check_sinks(validation.plan);
  }

 private:
  const Config& config() const { return document_.config; }

  // A missing key is shown at the key that calls for it: `sink.endpoint` at `sink`.
  KeyPlace place_of(std::string key) const {
    while (!key.empty()) {
      for (const std::string& candidate : {key, key + ".type"}) {
        if (places_.contains(candidate)) return places_.at(candidate);
      }
      key.resize(key.contains('.') ? key.rfind('.') : 0);
    }
    return places_.contains("connector.class") ? places_.at("connector.class") : KeyPlace{"", 1, 1};
  }

  // The longest of the file's keys in a message that has no key of its own.
  std::string key_named_in(std::string_view message) const {
    std::string named;
    for (const std::string& key : config() | std::views::keys) {
      if (key.size() > named.size() && key.contains('.') && message.contains(key)) named = key;
    }
    return named;
  }

  void add(bool is_error, const std::string& key, std::string message, std::string fix) {
    const KeyPlace place = place_of(key);
    findings_.push_back({path_, place.line, place.column, is_error, key, std::move(message), std::move(fix)});
  }

  void add_unresolved(const Problem& problem) {
    add(false, problem.key, problem.message + " Its value was not checked.", "Make sure that the worker has it.");
  }

  std::string fix_for_unknown(const std::string& key) const {
    const auto like =
        std::ranges::find_if(definitions_, [&](const Definition& each) { return is_like(key, each.key); });
    if (like != definitions_.end()) return fmt::format("Did you mean \"{}\"?", like->key);
    const std::string root = key.substr(0, key.find('.'));
    if (root != "sink" && root != "source" && root != "decoder") return "Remove it.";
    return fmt::format("Remove it; \"graft plugins {}\" lists the options.", trim(value_or(config(), root)));
  }

  void add_problem(const Problem& problem) {
    std::string message = problem.message;
    std::string fix;
    const auto definition = std::ranges::find(definitions_, problem.key, &Definition::key);
    if (const size_t start = message.find(" Did you mean "); start != std::string::npos) {
      const size_t size = message.find("\"?", start) + 2 - start;
      fix = trim(message.substr(start, size));
      message.erase(start, size);
    } else if (message.starts_with("Unknown configuration")) {
      fix = fix_for_unknown(problem.key);
    } else if (definition != definitions_.end()) {
      fix = fmt::format("{} {}: {}", config().contains(problem.key) ? "Correct" : "Add", problem.key,
                        reference::full_doc(definition->option));
    }
    add(true, problem.key, std::move(message), std::move(fix));
  }

  void add_notices(const std::vector<std::string>& notices, const std::vector<std::string>& ignored_keys) {
    for (const std::string& key : ignored_keys) {
      add(false, key, fmt::format("Unknown configuration \"{}\": it has no effect.", key), fix_for_unknown(key));
    }
    const std::string listed = fmt::format("have no effect: {}", fmt::join(ignored_keys, ", "));
    for (const std::string& notice : notices) {
      if (!notice.ends_with(listed)) add(false, key_named_in(notice), notice, "");
    }
  }

  // A sink leaves some faults, such as a template's, to its task. It finds them when it explains an empty batch too.
  void check_sinks(const ConnectorPlan& plan) {
    const auto* flow = std::get_if<SinkPlan>(&plan.flow);
    if (flow == nullptr) return;
    Monitor monitor({plan.name}, plan.redactor, true);
    for (const PluginConfig& sink : flow->sinks) {
      const auto explain = sink.plugin->table<graft_sink>().explain;
      if (explain == nullptr) continue;
      ArenaStorage storage;
      CallFrame call(storage.arena());
      const Batch empty{sizeof(Batch)};
      Text unused{};
      try {
        call.check(explain(Instance(sink, monitor).self(), call.raw(), &empty, &unused));
      } catch (const Error& error) {
        const std::string message = monitor.clean(error.what());
        add_problem({key_named_in(message), message});
      }
    }
  }

  std::string path_;
  ConfigDocument document_;
  std::vector<LintFinding>& findings_;
  std::map<std::string, KeyPlace> places_;
  std::vector<Definition> definitions_;
};

}  // namespace

std::vector<LintFinding> lint(const std::vector<std::string>& paths, const LoadPlugins& load_plugins) {
  std::vector<LintFinding> findings;
  WorkerConfig worker;
  bool has_worker_file = false;
  std::optional<Registry> registry;
  for (const std::string& path : paths) {
    const ptrdiff_t earlier = std::ssize(findings);
    ConfigDocument document;
    try {
      document = read_config_file(path);
    } catch (const std::invalid_argument& error) {
      const std::string message = std::string(error.what()).substr(path.size() + 2);
      findings.push_back({path, number_after(message, "line "), number_after(message, "column "), true, "", message});
      continue;
    }
    FileCheck check(path, std::move(document), findings);
    if (check.is_connector()) {
      if (!registry) load_plugins(registry.emplace(), worker);
      check.check_connector(*registry, worker, has_worker_file);
    } else {
      worker = check.check_worker();
      has_worker_file = true;
      load_plugins(registry.emplace(), worker);
      check.check_keys_of_plugins(*registry, worker);
    }
    std::ranges::stable_sort(findings.begin() + earlier, findings.end(), {},
                             [](const LintFinding& each) { return std::pair(each.line, each.column); });
  }
  return findings;
}

}  // namespace graft::core::checks
