#include "core/conformance/suite.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/text.hpp"
#include "core/config/option_check.hpp"
#include "core/config/secrets.hpp"
#include "core/conformance/checks.hpp"
#include "core/conformance/declarations.hpp"
#include "core/conformance/samples.hpp"
#include "core/conformance/well_formed.hpp"
#include "core/plugin/registry.hpp"

namespace graft::core::conformance {
namespace {

void check_creation(Subject& subject) {
  subject.doing("create and destroy");
  subject.require_accepted(subject.try_settings(subject.settings()));
}

// The host keeps wrong types from a plugin. These are the values that it lets through.
std::vector<std::string> odd_values(const graft_option& option) {
  if (option.choices != nullptr) return split_list(option.choices);
  if (option.type == GRAFT_OPTION_BOOLEAN) return {"true", "false"};
  if (option.type == GRAFT_OPTION_INTEGER || option.type == GRAFT_OPTION_DURATION) {
    return {"0", "-1", std::to_string(INT64_MAX), std::to_string(INT64_MIN)};
  }
  return {"", ":", "x://[:99999", "'\"`\\ ${ {0} %s%n é😀", "a,a", std::string(10'000, '(')};
}

void check_options(Subject& subject) {
  for (const graft_option& option : subject.plugin().options) {
    std::string key = option.name;
    if (key.ends_with('*')) key.replace(key.size() - 1, 1, sample_name);
    Config settings = subject.settings();
    settings.erase(key);
    subject.doing("without " + key);
    const bool is_refused = !subject.try_settings(settings).empty();
    const bool is_required = (option.flags & (GRAFT_REQUIRED | GRAFT_PER_TOPIC)) == GRAFT_REQUIRED;
    require(is_refused || !is_required, "it is declared required, and can be left out");
    for (const std::string& value : odd_values(option)) {
      settings[key] = value;
      subject.doing(fmt::format("{}={}", key, value.substr(0, 30)));
      subject.try_settings(settings);
    }
  }
}

Outcome poll(Subject& subject, const Instance& source, int32_t wait_ms, const std::stop_token& cancel) {
  const auto& table = source.table<graft_source>();
  graft_poll given{.struct_size = sizeof(graft_poll), .wait_ms = wait_ms};
  const auto invoke = [&](graft_call* call) { return table.poll(source.self(), call, &given); };
  Outcome outcome = subject.call(SIZE_MAX, invoke, cancel);
  if (outcome.status != GRAFT_OK) return outcome;
  for (const size_t index : outcome.rejected)
    require(index < given.records.count, "it rejected a record that it did not give");
  for (const Record& record : std::span(given.records.items, given.records.count)) require_well_formed(record);
  for (const auto& offset : std::span(given.offsets, given.offset_count)) require_well_formed(offset);
  return outcome;
}

// Nothing is ever acknowledged, so a real source keeps its records.
Instance opened_source(Subject& subject) {
  Instance source = subject.create();
  subject.doing("open");
  if (const auto open = source.table<graft_source>().open) {
    subject.require_usable(subject.call(0, [&](graft_call* call) { return open(source.self(), call, nullptr, 0); }));
  }
  return source;
}

void check_polls(Subject& subject) {
  const Instance source = opened_source(subject);
  for (int round = 0; round < 3; ++round) {
    subject.doing("a poll");
    subject.require_usable(poll(subject, source, 10, {}));
  }
}

void check_poll_cancellation(Subject& subject) {
  const Instance source = opened_source(subject);
  const std::stop_token cancel = Canceller().token();
  // The first may have records to give.
  for (int round = 0; round < 200 && !cancel.stop_requested(); ++round) {
    subject.doing("a poll that may wait for an hour, and is cancelled");
    if (poll(subject, source, 3'600'000, cancel).status != GRAFT_OK) break;
  }
}

std::vector<Check> checks_of(const Plugin& plugin) {
  std::vector<Check> checks{{"create", check_creation}, {"options", check_options}};
  std::ranges::move(stage_checks(plugin), std::back_inserter(checks));
  std::ranges::move(sink_checks(plugin), std::back_inserter(checks));
  if (plugin.declaration.kind == GRAFT_SOURCE) {
    checks.push_back({"polls", check_polls});
    checks.push_back({"cancellation", check_poll_cancellation});
  }
  return checks;
}

// Inspectors and probes run on another plugin's settings.
bool stands_alone(const Plugin* plugin) { return plugin->declaration.kind <= GRAFT_PRESET; }

std::string title_of(const Plugin& plugin) {
  return fmt::format("{} {}", kind_name(plugin.declaration.kind), plugin.name());
}

void require_options(const Plugin& plugin, const Config& settings) {
  std::vector<std::string> names;
  for (const graft_option& option : plugin.options) names.emplace_back(option.name);
  for (const auto& [key, value] : settings) {
    if (std::ranges::any_of(plugin.options, [&](const auto& option) { return is_option_for(option, key); })) continue;
    throw std::runtime_error(
        fmt::format("The {} has no option \"{}\".{}", title_of(plugin), key, suggestion(key, names)));
  }
}

std::vector<const Plugin*> chosen_plugins(const Registry& registry, const Trial& trial) {
  std::vector<const Plugin*> chosen;
  std::vector<std::string> titles;
  for (const Plugin& plugin : registry.all()) {
    if (stands_alone(&plugin)) titles.push_back('"' + title_of(plugin) + '"');
    const bool is_named = trial.plugin.empty() || trial.plugin == plugin.name() || trial.plugin == title_of(plugin) ||
                          std::ranges::contains(plugin.aliases(), trial.plugin);
    if (is_named && (!trial.settings || stands_alone(&plugin))) chosen.push_back(&plugin);
  }
  if (chosen.empty() || (trial.settings && chosen.size() > 1)) {
    throw std::runtime_error(fmt::format("--plugin must name one of {}.", fmt::join(titles, ", ")));
  }
  if (trial.settings) require_options(*chosen.front(), *trial.settings);
  return chosen;
}

void run_checks(const Trial& trial, Reporter& reporter) {
  Fence& fence = Fence::raise();
  Registry registry;
  const bool is_loaded = reporter.first_check("load and ABI version", [&] {
    for (const std::string& failure : registry.load(trial.library)) throw std::runtime_error(failure);
    require(!registry.all().empty(), "it declares no plugin");
  });
  if (!is_loaded) return;
  if (trial.settings) reporter.redactor = Secrets(registry, {}).redactor(*trial.settings);
  const char* refusal = fence.take_refusal();
  reporter.check("", "no I/O at load", [&] {
    if (refusal != nullptr) throw std::runtime_error(fmt::format("it tried to {}", refusal));
  });
  reporter.check("", "exports", [&] { check_exports(trial.library); });

  for (const Plugin* plugin : chosen_plugins(registry, trial)) {
    const std::string title = title_of(*plugin);
    reporter.check(title, "declaration", [&] { check_declaration(*plugin); });
    if (!stands_alone(plugin)) continue;
    for (const Check& check : checks_of(*plugin)) {
      reporter.check(title, check.name, [&] {
        Subject subject(*plugin, trial.settings, fence, reporter);
        check.run(subject);
      });
    }
  }
}

}  // namespace

std::vector<Finding> check_library(const Trial& trial) {
  return run_in_children([&](Reporter& reporter) { run_checks(trial, reporter); }, trial.patience);
}

}  // namespace graft::core::conformance
