#include "core/config/chain_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/text.hpp"
#include "core/config/connector_options.hpp"
#include "core/plugin/instance.hpp"

namespace graft::core {
namespace {

bool lacks_required_option(const PluginConfig& config) {
  return std::ranges::any_of(config.plugin->options, [&](const graft_option& option) {
    return (option.flags & (GRAFT_REQUIRED | GRAFT_PER_TOPIC)) == GRAFT_REQUIRED &&
           std::ranges::none_of(config.settings,
                                [&](const auto& setting) { return is_option_for(option, setting.key); });
  });
}

}  // namespace

// An option named plugins.* is a limit that the worker's owner sets, so it comes from the worker's file alone.
std::vector<OwnedSetting> ChainReader::settings(const TypedConfig& config, const Plugin& plugin,
                                                const std::string& prefix, const std::string& named_by) {
  std::vector<graft_option> connectors;
  std::vector<graft_option> workers;
  std::ranges::partition_copy(plugin.options, std::back_inserter(workers), std::back_inserter(connectors), is_workers);
  std::vector<OwnedSetting> all = check_.read(config, prefix, connectors).all();
  if (workers.empty()) return all;

  OptionCheck of_worker;
  std::ranges::copy(of_worker.read(as_typed(worker_.resolved), "", workers).all(), std::back_inserter(all));
  for (const Problem& problem : of_worker.problems()) {
    check_.complain_invalid(named_by, fmt::format("the {} \"{}\" needs a key in the worker's file. {}",
                                                  kind_name(plugin.declaration.kind), plugin.name(), problem.message));
  }
  for (const auto& [key, typed] : config) {
    if (!key.starts_with(plugin_key_prefix) && !key.starts_with(prefix + std::string(plugin_key_prefix))) continue;
    check_.accept_all_under(config, key);
    check_.complain_invalid(typed.origin, "only the worker's file may set it.");
  }
  return all;
}

PluginConfig ChainReader::declared(const TypedConfig& config, uint32_t kind, const OwnedSetting* name,
                                   const std::string& prefix) {
  const Plugin* plugin = name != nullptr ? registry_.find(kind, name->value) : nullptr;
  if (plugin != nullptr) return {plugin, settings(config, *plugin, prefix, name->origin.value_or(name->key))};
  // Nothing can be said about the options of a plugin that is not there.
  check_.accept_all_under(config, prefix);
  if (name != nullptr) {
    const std::vector<std::string> names = registry_.names(kind);
    check_.complain_invalid(
        name->origin.value_or(name->key),
        fmt::format("there is no {} \"{}\".{} Loaded are: {}.", kind_name(kind), name->value,
                    suggestion(name->value, names), names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "))));
  }
  return {};
}

uint32_t ChainReader::judge(const PluginConfig& config, const std::string& prefix, uint32_t role) {
  if (!makes_instances_ || config.plugin == nullptr || lacks_required_option(config)) return 0;
  try {
    Monitor quiet({"validation"}, {}, true);
    const Instance trial(config, quiet, role);
    return trial.traits();
  } catch (const Refusal& refusal) {
    const Values values(config.settings);
    for (const auto& [option, message] : refusal.problems) {
      std::string key = option.empty() ? prefix.substr(0, prefix.size() - 1) : prefix + option;
      if (const OwnedSetting* setting = values.find(option)) key = setting->origin.value_or(key);
      check_.complain_invalid(key, message);
    }
    return 0;
  }
}

PluginConfig ChainReader::plugin(const TypedConfig& config, uint32_t kind, const OwnedSetting* name,
                                 const std::string& prefix) {
  PluginConfig found = declared(config, kind, name, prefix);
  judge(found, prefix);
  return found;
}

// As in Kafka Connect, a converter's options come from whichever config names the converter.
PluginConfig ChainReader::converter(const TypedConfig& config, const std::string& key, uint32_t role,
                                    Direction direction) {
  const bool is_own = config.contains(key) && !trim(config.at(key).value).empty();
  const TypedConfig& source = is_own ? config : worker_converters_;
  const OwnedSetting name{key, std::string(trim(source.at(key).value)), source.at(key).origin};
  PluginConfig found = declared(source, GRAFT_CONVERTER, &name, key + ".");
  judge(found, key + ".", role);
  if (found.plugin != nullptr) {
    const auto& table = found.plugin->table<graft_converter>();
    if (direction == Direction::from_kafka ? table.read == nullptr : table.write == nullptr) {
      check_.complain_invalid(*name.origin, fmt::format("{} converts only the other way.", name.value));
    }
  }
  return found;
}

TransformPlan ChainReader::transform(const TypedConfig& config, const std::string& alias,
                                     const std::map<std::string, PluginConfig>& predicates) {
  const std::string prefix = "transforms." + alias + ".";
  const Values values =
      check_.read(config, prefix,
                  {Option::text("type", "The transform.").required(),
                   Option::text("predicate", "The alias of the predicate that records must meet."),
                   Option::boolean("negate", "Whether they must fail it instead.").fallback("false")});
  TransformPlan plan{plugin(config, GRAFT_TRANSFORM, values.find("type"), prefix), {}, values.boolean("negate"), alias};
  if (const std::string predicate = values.text("predicate"); predicates.contains(predicate)) {
    plan.predicate = predicates.at(predicate);
  } else if (!predicate.empty()) {
    check_.complain_invalid(*values.find("predicate")->origin,
                            fmt::format("\"{}\" is not listed in \"predicates\".", predicate));
  } else if (plan.negate) {
    check_.complain_invalid(*values.find("negate")->origin, "there is no predicate to negate.");
  }
  return plan;
}

ChainPlan ChainReader::chain(const TypedConfig& config, Direction direction) {
  const Values values = check_.read(config, "", chain_options());
  ChainPlan plan{converter(config, "key.converter", GRAFT_ROLE_KEY, direction),
                 converter(config, "value.converter", GRAFT_ROLE_VALUE, direction),
                 converter(config, "header.converter", GRAFT_ROLE_HEADER, direction)};

  std::map<std::string, PluginConfig> predicates;
  for (const std::string& alias : split_list(values.text("predicates"))) {
    const std::string prefix = "predicates." + alias + ".";
    const Values own = check_.read(config, prefix, {Option::text("type", "The predicate.").required()});
    predicates[alias] = plugin(config, GRAFT_PREDICATE, own.find("type"), prefix);
  }
  std::set<std::string> seen;
  for (const std::string& alias : split_list(values.text("transforms"))) {
    if (!seen.insert(alias).second) {
      check_.complain_invalid(*values.find("transforms")->origin, fmt::format("\"{}\" is listed twice.", alias));
    }
    plan.transforms.push_back(transform(config, alias, predicates));
  }
  return plan;
}

}  // namespace graft::core
