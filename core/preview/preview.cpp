#include "core/preview/preview.hpp"

#include <fmt/format.h>
#include <graft/abi_probe.h>

#include "core/config/option_check.hpp"
#include "core/pipeline/chain.hpp"
#include "core/preview/session.hpp"

namespace graft::core::preview {
namespace {

bool asks_server(const Registry& registry, const Plugin& converter) {
  return registry.find(GRAFT_CONVERTER_PROBE, converter.name()) != nullptr ||
         std::ranges::any_of(converter.options, [](const auto& option) { return (option.flags & GRAFT_ADDRESS) != 0; });
}

Payload payload_of(Text bytes) {
  return is_absent(bytes) ? Payload() : Payload{Payload::binary, std::string(view(bytes))};
}

SampleRecord sample_of(const Message& message) {
  SampleRecord sample{
      .topic = std::string(message.topic), .key = payload_of(message.key), .value = payload_of(message.value)};
  for (const auto& [name, bytes] : message.headers) sample.headers.emplace_back(view(name), payload_of(bytes));
  return sample;
}

}  // namespace

Lookup lookup_of(size_t sink, const Identity& identity) {
  Lookup lookup{sink};
  for (const Text label : labels(identity)) lookup.labels.emplace_back(view(label));
  for (const Member& key : keys(identity)) lookup.keys.emplace_back(view(key.name));
  return lookup;
}

PluginConfig Session::bundled(uint32_t kind, const std::string& name, const Config& settings) const {
  const Plugin* plugin = registry.find(kind, name);
  if (plugin == nullptr) throw fatal(fmt::format("a preview needs the bundled {} {}", kind_name(kind), name));
  return {plugin, OptionCheck().read(as_typed(settings), "", plugin->options).all()};
}

PluginConfig Session::plain_json() const {
  return bundled(GRAFT_CONVERTER, "org.apache.kafka.connect.json.JsonConverter", {{"schemas.enable", "false"}});
}

void Session::spare_servers(ChainPlan& chain, bool is_reading) {
  const auto spare = [&](PluginConfig& converter, Payload SampleRecord::* part) {
    if (!asks_server(registry, *converter.plugin)) return;
    const auto is_binary = [&](const SampleRecord& sample) { return (sample.*part).form == Payload::binary; };
    if (is_reading && part != nullptr && std::ranges::any_of(samples, is_binary)) {
      if (limits.may_ask_servers) return;
      throw std::invalid_argument(
          fmt::format("{} would ask a server about bytes; give the samples as JSON instead", converter.plugin->name()));
    }
    note(fmt::format("{} needs its server, so plain JSON stands in for it.", converter.plugin->name()));
    converter = plain_json();
    stand_ins.insert(&converter);
  };
  spare(chain.key_converter, &SampleRecord::key);
  spare(chain.value_converter, &SampleRecord::value);
  spare(chain.header_converter, nullptr);
}

Message Session::message_of(const SampleRecord& sample, const ChainPlan& chain, Arena arena) const {
  const auto bytes_of = [&](const Payload& payload, const PluginConfig& converter) {
    if (payload.form == Payload::null) return Text{};
    if (payload.form != Payload::text || !stand_ins.contains(&converter)) return text(payload.bytes);
    return arena.copy(text(Tree{.kind = Tree::string, .text = payload.bytes}.json()));
  };
  const auto headers = arena.allocate<graft_header>(sample.headers.size());
  std::ranges::transform(sample.headers, headers.begin(), [&](const auto& header) {
    return graft_header{text(header.first), bytes_of(header.second, chain.header_converter)};
  });
  return {.topic = sample.topic,
          .partition = sample.partition,
          .timestamp = sample.timestamp,
          .key = bytes_of(sample.key, chain.key_converter),
          .value = bytes_of(sample.value, chain.value_converter),
          .headers = headers};
}

void Session::add_bad(size_t sample, std::string_view topic, const Failure& failure) {
  outcome.bad.push_back({sample + 1, samples[sample].line, std::string(topic), label_of(failure.stage), failure.plugin,
                         monitor.clean(failure.message)});
}

void Session::note(std::string sentence) {
  if (!std::ranges::contains(outcome.notes, sentence)) outcome.notes.push_back(std::move(sentence));
}

void Session::check_time() const {
  if (limits.stop.stop_requested()) throw cancelled();
}

// The samples are what the source would give.
void preview_source(Session& session, SourcePlan& plan) {
  const ChainPlan json{session.plain_json(), session.plain_json(), session.plain_json()};
  session.stand_ins = {&json.key_converter, &json.value_converter, &json.header_converter};
  session.spare_servers(plan.chain, false);
  Chain reader(json, session.monitor);
  Chain writer(plan.chain, session.monitor);
  const auto named_topic = std::ranges::find_if(plan.source.settings, [](const OwnedSetting& setting) {
    return setting.key == "topic" || setting.key == "kafka.topic";
  });
  const std::string first_topic = named_topic != plan.source.settings.end() ? named_topic->value : "sample";

  ArenaStorage storage;
  Flow flow;
  for (size_t index = 0; index < session.samples.size(); ++index, storage.reset()) {
    session.check_time();
    Message given = session.message_of(session.samples[index], json, storage.arena());
    if (given.topic.empty()) given.topic = first_topic;
    Pass pass(storage.arena(), 1, false, session.limits.stop);
    reader.read(pass, {&given, 1}, flow);
    const std::vector<Message> messages = writer.write(pass, flow);
    for (const Message& message : messages) session.outcome.messages.push_back(sample_of(message));
    if (const Failure* failure = pass.failure_of(0)) {
      session.add_bad(index, given.topic, *failure);
    } else if (messages.empty()) {
      session.outcome.dropped.push_back(index + 1);
    }
  }
}

Outcome run(const Registry& registry, ConnectorPlan plan, std::span<const SampleRecord> samples, const Limits& limits) {
  Session session{registry, samples, limits, Monitor({plan.name}, plan.redactor, true), {samples.size()}};
  for (const std::string& notice : plan.notices) session.note(session.monitor.clean(notice));
  try {
    if (auto* source = std::get_if<SourcePlan>(&plan.flow)) {
      preview_source(session, *source);
    } else {
      preview_sink(session, plan);
    }
  } catch (const Error& error) {
    throw Error(error.status(), session.monitor.clean(error.what()));
  }
  Outcome& outcome = session.outcome;
  std::ranges::sort(outcome.bad, {}, &BadSample::record);
  for (std::string& notice : session.monitor.report().notices) session.note(std::move(notice));
  if (!outcome.bad.empty() && !plan.errors.tolerates) {
    session.note(
        fmt::format("The task would fail at record {}; errors.tolerance=all skips bad records, as is shown here.",
                    outcome.bad.front().record));
  }
  return std::move(outcome);
}

}  // namespace graft::core::preview
