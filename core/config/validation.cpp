#include "core/config/validation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "core/base/text.hpp"
#include "core/base/version.hpp"
#include "core/config/client_checks.hpp"
#include "core/config/cluster_config.hpp"
#include "core/config/connector_options.hpp"
#include "core/config/sink_reader.hpp"
#include "core/config/source_reader.hpp"
#include "core/plugin/preset.hpp"

namespace graft::core {
namespace {

constexpr int64_t most_tasks = 1000;
constexpr size_t most_keys = 10'000;

ConnectorClass class_of(const Plugin& preset) {
  return {std::string(preset.name()), std::string(preset.version()), preset.has(GRAFT_FOR_SOURCE), &preset};
}

// Adds the native keys that the preset gives for its own.
void apply_preset(const Plugin& preset, bool is_source, TypedConfig& config, OptionCheck& check) {
  Options common = connector_options(is_source);
  std::ranges::copy(chain_options(), std::back_inserter(common));
  const Values shared = check.read(config, "", common);
  const size_t earlier_problems = check.problems().size();
  const Values own = check.read(config, "", preset.options);
  const Translated translated = translate({&preset, own.all()}, shared.all());
  for (const auto& [key, message] : translated.complaints) {
    if (!std::ranges::contains(check.problems().begin() + static_cast<ptrdiff_t>(earlier_problems),
                               check.problems().end(), key, &Problem::key)) {
      check.complain_invalid(key.empty() ? "connector.class" : key, message);
    }
  }
  if (check.problems().size() > earlier_problems) check.overlook_missing_keys();
  // Backwards, so that the preset's last word on a key stands.
  for (auto setting = translated.native.rbegin(); setting != translated.native.rend(); ++setting) {
    config.emplace(setting->key, Typed{setting->value, *setting->origin});
  }
}

ErrorPlan read_errors(const Values& common) {
  return {.tolerates = common.text("errors.tolerance") == "all",
          .retry_timeout = Millis(common.integer("errors.retry.timeout")),
          .longest_delay = Millis(common.integer("errors.retry.delay.max.ms")),
          .logs = common.boolean("errors.log.enable"),
          .logs_places = common.boolean("errors.log.include.messages"),
          .dead_letter_topic = common.text("errors.deadletterqueue.topic.name"),
          .dead_letter_replicas = static_cast<int>(common.integer("errors.deadletterqueue.topic.replication.factor")),
          .adds_context_headers = common.boolean("errors.deadletterqueue.context.headers.enable")};
}

// Kafka Connect accepts any key, and real configs carry stale ones. Graft's own namespaces have none.
std::vector<std::string> notices_of_unknown_keys(const Config& config, bool is_native, OptionCheck& check,
                                                 std::vector<std::string>& ignored) {
  std::vector<std::string> notices;
  for (const std::string& key : check.unknown_keys(config)) {
    const std::string_view root = std::string_view(key).substr(0, key.find('.'));
    if (is_native && (root == "sink" || root == "source" || root == "decoder" || root == "topic")) {
      check.complain(key,
                     fmt::format("Unknown configuration \"{}\": no plugin of this connector has that option.", key));
    } else {
      ignored.push_back(key);
    }
  }
  if (!ignored.empty()) notices.push_back(fmt::format("These keys have no effect: {}", fmt::join(ignored, ", ")));
  for (const std::string converter : {"key.converter", "value.converter", "header.converter"}) {
    if (!config.contains(converter) && !under(config, converter + ".").empty()) {
      notices.push_back(
          fmt::format("The keys {0}.* apply only where {0} is set too; the worker's are used", converter));
    }
  }
  return notices;
}

}  // namespace

std::vector<ConnectorClass> Validator::classes() const {
  std::vector<ConnectorClass> classes{{native_sink_class, version, false}, {native_source_class, version, true}};
  for (const Plugin& plugin : registry_.all()) {
    if (plugin.declaration.kind == GRAFT_PRESET) classes.push_back(class_of(plugin));
  }
  return classes;
}

std::optional<ConnectorClass> Validator::find_class(std::string_view name) const {
  if (const Plugin* preset = registry_.find(GRAFT_PRESET, name)) return class_of(*preset);
  const std::vector<ConnectorClass> all = classes();
  const auto found = std::ranges::find(all, name, &ConnectorClass::name);
  return found == all.end() ? std::nullopt : std::optional(*found);
}

Validation Validator::validate(const Config& config, Trial trial) const {
  if (config.size() > most_keys) return {{}, {{"name", fmt::format("A config has at most {} keys.", most_keys)}}};
  const Resolved resolved = worker_.providers.resolve(config);
  OptionCheck check;
  Validation validation{find_class(trim(value_or(resolved.config, "connector.class"))), resolved.problems};
  if (validation.connector_class) {
    read_plan(resolved.config, trial, check, validation);
  } else {
    complain_of_class(resolved.config, check);
  }

  Redactor redactor = validation.plan.redactor = secrets_.redactor(overlaid(worker_.resolved, resolved.config));
  for (const std::string& provided : resolved.provided) redactor.add(trim(provided));
  for (const auto& [key, message] : check.problems()) {
    if (!std::ranges::contains(resolved.problems, key, &Problem::key)) {
      validation.problems.push_back({key, redactor.redact(message)});
    }
  }
  validation.definitions = check.definitions();
  if (validation.connector_class && validation.connector_class->preset != nullptr) {
    std::erase_if(validation.definitions, [](const Definition& definition) {
      const std::string root = definition.key.substr(0, definition.key.find('.'));
      return root == "sink" || root == "source" || root == "decoder";
    });
  }
  return validation;
}

void Validator::complain_of_class(const Config& config, OptionCheck& check) const {
  const std::string name = check.read(as_typed(config), "", connector_options(false)).text("connector.class");
  if (name.empty()) {
    check.unknown_keys(config);
    return;
  }
  std::vector<std::string> names;
  for (const ConnectorClass& known : classes()) names.push_back(known.name);
  check.complain("connector.class",
                 fmt::format("Failed to find any class that implements Connector and which name matches {}.{} "
                             "Available connectors are: {}.",
                             name, suggestion(name, names), fmt::join(names, ", ")));
}

void Validator::read_plan(const Config& config, Trial trial, OptionCheck& check, Validation& validation) const {
  const bool is_source = validation.connector_class->is_source;
  const Plugin* preset = validation.connector_class->preset;
  TypedConfig native = as_typed(config);
  if (preset != nullptr) apply_preset(*preset, is_source, native, check);
  const Values common = check.read(native, "", connector_options(is_source));

  ConnectorPlan& plan = validation.plan;
  plan.name = common.text("name");
  if (plan.name != printable(plan.name)) check.complain_invalid("name", "it may not hold control characters.");
  if (common.integer("tasks.max") > most_tasks) {
    check.complain_invalid("tasks.max", fmt::format("expected at most {}.", most_tasks));
  }
  plan.tasks = static_cast<int>(common.integer("tasks.max"));
  plan.memory_budget = common.integer("memory.budget.bytes");
  plan.errors = read_errors(common);
  plan.consumer = client_config(worker_.consumer, common, "consumer.override.", check);
  plan.producer = client_config(worker_.producer, common, "producer.override.", check);
  plan.admin = client_config(worker_.admin, common, "admin.override.", check);

  ChainReader reader(registry_, worker_, check, trial == Trial::instances);
  if (is_source) {
    SourcePlan& source = plan.flow.emplace<SourcePlan>(read_source(native, common, reader));
    if (source.source.plugin != nullptr && source.source.plugin->has(GRAFT_SINGLE_TASK)) plan.tasks = 1;
    if (!worker_.creates_topics) source.topic_groups.clear();
    if (common.text("exactly.once.support") == "required" && !shares_transactions(worker_.cluster, plan.producer)) {
      check.complain_invalid("exactly.once.support",
                             "that needs a worker with group.id and the storage topics, with "
                             "exactly.once.source.support enabled, and a source that writes to the same Kafka.");
    }
  } else {
    const SinkPlan& sink = plan.flow.emplace<SinkPlan>(read_sink(native, common, reader));
    if (sink.merges_partitions && std::exchange(plan.tasks, 1) > 1) {
      plan.notices.emplace_back("One task runs, whatever tasks.max says, to keep the source's order; see `ordering`");
    }
  }
  std::ranges::move(notices_of_unknown_keys(config, preset == nullptr, check, validation.ignored_keys),
                    std::back_inserter(plan.notices));
}

Config Validator::client_config(const Config& inherited, const Values& common, const std::string& prefix,
                                OptionCheck& check) const {
  const Config overrides = common.under(prefix);
  bool is_allowed = true;
  for (const auto& [key, value] : overrides) {
    if (worker_.overridable_client_keys && !std::ranges::contains(*worker_.overridable_client_keys, key)) {
      check.complain_invalid(*common.find(prefix + key)->origin,
                             "the worker's connector.client.config.override.policy does not allow it.");
      is_allowed = false;
    }
  }
  if (is_allowed) check_overrides(inherited, common, prefix, check);
  return overlaid(inherited, overrides);
}

}  // namespace graft::core
