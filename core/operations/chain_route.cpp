// The stages that each topic's records meet, once presets, overrides and the worker's defaults are applied.
#include "core/operations/requests.hpp"
#include "core/operations/routes.hpp"
#include "core/pipeline/pass.hpp"

namespace graft::core {
namespace {

// Named as in a task's status.
struct Step {
  std::string stage;
  std::string_view plugin;
  const TransformPlan* transform = nullptr;
};

struct TopicChain {
  std::vector<std::string> topics;
  bool is_default = true;
  std::vector<Step> steps;
};

Step step_of(Stage stage, const PluginConfig& config) { return {std::string(label_of(stage)), config.plugin->name()}; }

void add_transforms(std::vector<Step>& steps, const ChainPlan& chain) {
  for (const TransformPlan& each : chain.transforms) {
    steps.push_back({"transform." + each.alias, each.transform.plugin->name(), &each});
  }
}

std::vector<TopicChain> chains_of(const SinkPlan& plan) {
  std::vector<TopicChain> chains;
  for (const auto& [topic, own] : plan.topics) {
    TopicChain& chain = chains.emplace_back(std::vector{topic}, topic.empty());
    if (chain.is_default) {
      chain.topics = plan.subscription.topics;
      std::erase_if(chain.topics, [&](const std::string& listed) { return plan.topics.contains(listed); });
    }
    chain.steps = {step_of(Stage::key_converter, own.chain.key_converter),
                   step_of(Stage::value_converter, own.chain.value_converter),
                   step_of(Stage::header_converter, own.chain.header_converter)};
    add_transforms(chain.steps, own.chain);
    if (own.decoder) chain.steps.push_back(step_of(Stage::decoder, *own.decoder));
    chain.steps.push_back(step_of(Stage::sink, plan.sinks.at(own.sink)));
  }
  return chains;
}

std::vector<TopicChain> chains_of(const SourcePlan& plan) {
  std::vector<Step> steps{{"source", plan.source.plugin->name()}};
  add_transforms(steps, plan.chain);
  steps.push_back(step_of(Stage::header_converter, plan.chain.header_converter));
  steps.push_back(step_of(Stage::key_converter, plan.chain.key_converter));
  steps.push_back(step_of(Stage::value_converter, plan.chain.value_converter));
  steps.push_back({std::string(label_of(Stage::produce)), "kafka"});
  return {TopicChain{.steps = std::move(steps)}};
}

void write_step(JsonWriter& json, const Step& step, const Monitor& monitor) {
  json.object([&] {
    json.key("stage").value(monitor.clean(step.stage));
    json.key("plugin").value(step.plugin);
    if (step.transform == nullptr) return;
    if (const auto& predicate = step.transform->predicate) {
      json.key(step.transform->negate ? "unless" : "if").value(predicate->plugin->name());
    }
  });
}

Response chains_reply(const ConnectorPlan& plan) {
  const Monitor monitor({plan.name}, plan.redactor, true);
  const std::vector<TopicChain> chains = std::visit([](const auto& flow) { return chains_of(flow); }, plan.flow);
  return json_reply(200, [&](JsonWriter& json) {
    json.array(chains, [&](const TopicChain& chain) {
      json.object([&] {
        json.key("topics").array(chain.topics, [&](const std::string& topic) { json.value(monitor.clean(topic)); });
        json.key("default").value(chain.is_default);
        json.key("stages").array(chain.steps, [&](const Step& step) { write_step(json, step, monitor); });
      });
    });
  });
}

}  // namespace

void add_chain_route(Router& router, const Worker& worker) {
  router.add("GET", "/connectors/{name}/chains",
             [&](const Request& request) { return chains_reply(plan_in(request, worker)); });
}

}  // namespace graft::core
