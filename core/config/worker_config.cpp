#include "core/config/worker_config.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stdexcept>

#include "core/base/text.hpp"
#include "core/config/client_checks.hpp"
#include "core/config/cluster_config.hpp"
#include "core/config/plugin_keys.hpp"
#include "core/config/rest_config.hpp"

namespace graft::core {

Options worker_options() {
  Options options{
      Option::list("bootstrap.servers", "Kafka's brokers.").fallback("localhost:9092"),
      Option::list("plugin.path", "Plugin libraries, or folders of them."),
      Option::text("plugins.*", "Options of plugins that no connector may set."),
      Option::text("state.dir", "The folder that holds connectors and source offsets."),
      Option::text("offset.storage.file.filename", "Without `state.dir`: that folder is this name plus .graft."),
      Option::text("log.level", "The least that is logged.").choices("debug,info,warning,error").fallback("info"),
      Option::text("log.format", "Whether a line of the log is text or a JSON object.")
          .choices("text,json")
          .fallback("text"),
      Option::duration("offset.flush.interval.ms", "How often source offsets are stored.").fallback("1s").minimum("0"),
      Option::duration("task.shutdown.graceful.timeout.ms", "How long a task gets to stop.")
          .fallback("10s")
          .minimum("0"),
      Option::boolean("topic.creation.enable", "Whether sources create missing topics.").fallback("true"),
      Option::boolean("topic.tracking.enable", "Whether the REST API tells which topics a connector has used.")
          .fallback("true"),
      Option::boolean("topic.tracking.allow.reset", "Whether that list can be emptied.").fallback("true"),
      Option::text("connector.client.config.override.policy", "Which client keys a connector may override.")
          .choices("All,None,Principal,Allowlist")
          .fallback("All"),
      Option::list("connector.client.config.override.allowlist", "The keys that the Allowlist policy admits."),
      Option::list("config.providers", "Aliases of config providers; `env` and `file` if empty."),
      Option::text("key.converter", "The default for keys.")
          .fallback("org.apache.kafka.connect.storage.StringConverter"),
      Option::text("value.converter", "The default for values.")
          .fallback("org.apache.kafka.connect.json.JsonConverter"),
      Option::text("header.converter", "The default for headers.")
          .fallback("org.apache.kafka.connect.storage.SimpleHeaderConverter"),
      Option::text("key.converter.*", "Options of the key converter."),
      Option::text("value.converter.*", "Options of the value converter."),
      Option::text("header.converter.*", "Options of the header converter."),
      Option::text("security.*", "For every Kafka client."),
      Option::text("ssl.*", "For every Kafka client."),
      Option::text("sasl.*", "For every Kafka client."),
      Option::text("socket.*", "For every Kafka client."),
      Option::text("consumer.*", "For consumers."),
      Option::text("producer.*", "For producers."),
      Option::text("admin.*", "For the client that creates topics.")};
  std::ranges::move(cluster_options(), std::back_inserter(options));
  std::ranges::copy(rest_options(), std::back_inserter(options));
  return options;
}

namespace {

std::vector<graft_option> options_of_host() {
  std::vector<graft_option> options = raw_options(worker_options());
  std::erase_if(options, is_workers);
  return options;
}

std::optional<std::vector<std::string>> overridable_keys(const Values& values) {
  const std::string policy = values.text("connector.client.config.override.policy");
  if (policy == "All") return std::nullopt;
  if (policy == "Principal") return split_list("security.protocol,sasl.mechanism,sasl.jaas.config");
  return split_list(policy == "Allowlist" ? values.text("connector.client.config.override.allowlist") : "");
}

Config settings_under_any(const Values& values, std::initializer_list<std::string_view> prefixes) {
  Config config;
  for (const OwnedSetting& setting : values.all()) {
    if (std::ranges::any_of(prefixes, [&](auto prefix) { return setting.key.starts_with(prefix); })) {
      config.emplace(setting.key, setting.value);
    }
  }
  return config;
}

std::filesystem::path choose_state_folder(const Values& values) {
  if (!values.text("state.dir").empty()) return values.text("state.dir");
  const std::string offsets_file = values.text("offset.storage.file.filename");
  return offsets_file.empty() ? "graft-state" : offsets_file + ".graft";
}

}  // namespace

WorkerConfig::WorkerConfig(const Config& typed) {
  OptionCheck check;
  providers = Providers(typed, check);
  Resolved resolution = providers.resolve(typed);
  for (Problem& problem : resolution.problems) check.complain(std::move(problem.key), std::move(problem.message));
  resolved = std::move(resolution.config);
  const Values values = check.read(as_typed(resolved), "", options_of_host());

  rest = std::make_shared<RestConfig>(read_rest_config(values, check));
  masks_secrets = values.boolean("rest.mask.secrets");
  plugin_path = split_list(values.text("plugin.path"));
  state_folder = std::filesystem::absolute(choose_state_folder(values));
  log_level = values.text("log.level");
  logs_json = values.text("log.format") == "json";
  offset_flush_interval = Millis(values.integer("offset.flush.interval.ms"));
  shutdown_timeout = Millis(values.integer("task.shutdown.graceful.timeout.ms"));
  creates_topics = values.boolean("topic.creation.enable");
  tracks_topics = values.boolean("topic.tracking.enable");
  allows_topics_reset = values.boolean("topic.tracking.allow.reset");
  overridable_client_keys = overridable_keys(values);

  converters = settings_under_any(values, {"key.converter", "value.converter", "header.converter"});
  if (!resolved.contains("value.converter")) converters.emplace("value.converter.schemas.enable", "false");
  const Config shared = settings_under_any(values, {"bootstrap.servers", "security.", "ssl.", "sasl.", "socket."});
  consumer = overlaid(shared, values.under("consumer."));
  producer = overlaid(shared, values.under("producer."));
  admin = overlaid(shared, values.under("admin."));
  cluster = read_cluster(values, shared, check);

  std::set<std::string> unused;
  for (const auto& [prefix, client] :
       {std::pair("consumer.", &consumer), {"producer.", &producer}, {"admin.", &admin}}) {
    for (std::string& key : check_worker_client(*client, prefix, resolved, check)) unused.insert(std::move(key));
  }
  if (cluster) check_worker_client(shared, "", resolved, check);
  if (!unused.empty()) {
    warnings.push_back(fmt::format("These keys have no effect on Kafka's clients: {}", fmt::join(unused, ", ")));
  }
  check.accept_all_under(as_typed(resolved), plugin_key_prefix);
  ignored_keys = check.unknown_keys(resolved);
  if (!ignored_keys.empty()) {
    warnings.push_back(fmt::format("These worker keys have no effect: {}", fmt::join(ignored_keys, ", ")));
  }
  if (const std::string java_offsets = values.text("offset.storage.file.filename");
      std::filesystem::exists(java_offsets)) {
    warnings.push_back(java_offsets + " holds a Java worker's source offsets, which are not read");
  }
  if (!check.problems().empty()) throw InvalidWorkerConfig(check.problems(), ignored_keys);
}

std::vector<std::string> check_plugin_keys(const WorkerConfig& worker, const Registry& registry) {
  std::vector<graft_option> options = options_of_host();
  for (const Plugin& plugin : registry.all())
    std::ranges::copy_if(plugin.options, std::back_inserter(options), is_workers);
  OptionCheck check;
  // A plugin needs its keys only when a connector uses it.
  check.overlook_missing_keys();
  check.read(as_typed(worker.resolved), "", options);
  std::vector<std::string> unknown = check.unknown_keys(worker.resolved);
  std::erase_if(unknown, [](const std::string& key) { return !key.starts_with(plugin_key_prefix); });
  if (!check.problems().empty()) throw InvalidWorkerConfig(check.problems(), unknown);
  return unknown;
}

}  // namespace graft::core
