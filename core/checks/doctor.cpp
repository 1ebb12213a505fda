#include "core/checks/doctor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <graft/abi_probe.h>

#include <future>

#include "core/base/deadline.hpp"
#include "core/base/text.hpp"
#include "core/kafka/admin.hpp"
#include "core/preview/rendering.hpp"

namespace graft::core::checks {
namespace {

using preview::counted;
using preview::Lookup;

// One question and its answers, on a thread of its own.
struct Visit {
  void say(Verdict verdict, std::string about, std::string_view message) {
    answers.push_back({verdict, monitor.id().connector, std::move(about), monitor.clean(message)});
  }

  Monitor monitor;
  std::stop_token stop;
  std::string subject;
  std::vector<Diagnosis> answers;
};

// The plugin's probe, with the plugin's settings. False if it has none.
bool ask_probe(const Registry& registry, uint32_t kind, const PluginConfig& config, Visit& visit,
               std::set<Lookup>& lookups, uint32_t role = GRAFT_ROLE_NONE) {
  const Plugin* plugin = registry.find(kind, config.plugin->name());
  if (plugin == nullptr) return false;
  ArenaStorage storage;
  std::vector<Identity> identities;
  for (const Lookup& lookup : lookups) {
    const auto labels = storage.arena().allocate<Text>(lookup.labels.size());
    const auto keys = storage.arena().allocate<Member>(lookup.keys.size());
    std::ranges::transform(lookup.labels, labels.begin(), [](const std::string& label) { return text(label); });
    std::ranges::transform(lookup.keys, keys.begin(), [](const std::string& key) { return member(key, make_int(0)); });
    identities.push_back(by_keys(labels, keys));
  }
  const Instance probe({plugin, config.settings}, visit.monitor, role);
  const void* declared = plugin->declaration.functions;
  CallFrame call(storage.arena(), visit.stop);
  graft_lookups passed{identities.data(), identities.size()};
  call.check(
      widened<graft_probe>(declared, *static_cast<const uint32_t*>(declared)).probe(probe.self(), call.raw(), &passed));
  if (kind != GRAFT_DECODER_PROBE) return true;
  for (const Identity& identity : std::span(passed.items, passed.count))
    lookups.insert(preview::lookup_of(0, identity));
  return true;
}

void check_server(const Registry& registry, uint32_t kind, const PluginConfig& config, uint32_t role, Visit& visit) {
  std::set<Lookup> none;
  if (ask_probe(registry, kind, config, visit, none, role)) {
    visit.say(Verdict::ok, visit.subject, "can be reached and used");
  } else {
    visit.say(Verdict::skipped, visit.subject, "has no probe");
  }
}

void check_sink(const Registry& registry, const Patient& patient, size_t number, Visit& visit) {
  const auto& plan = std::get<SinkPlan>(patient.plan.flow);
  const PluginConfig& config = plan.sinks[number];
  const auto probe = config.plugin->table<graft_sink>().probe;
  if (probe == nullptr) return visit.say(Verdict::skipped, visit.subject, "has no probe");
  ArenaStorage storage;
  CallFrame call(storage.arena(), visit.stop);
  call.check(probe(Instance(config, visit.monitor).self(), call.raw()));
  visit.say(Verdict::ok, visit.subject, "can be reached and used");
  if (registry.find(GRAFT_SINK_PROBE, config.plugin->name()) == nullptr) return;

  std::set<Lookup> lookups;
  for (const Lookup& shown : patient.lookups) {
    if (shown.sink == number) lookups.insert({0, shown.labels, shown.keys});
  }
  bool has_unknown_keys = false;
  for (const auto& [topic, each] : plan.topics) {
    if (each.sink != number || !each.decoder) continue;
    has_unknown_keys |= !ask_probe(registry, GRAFT_DECODER_PROBE, *each.decoder, visit, lookups);
  }
  if (!lookups.empty()) ask_probe(registry, GRAFT_SINK_PROBE, config, visit, lookups);
  if (has_unknown_keys && patient.lookups.empty()) {
    visit.say(Verdict::skipped, "indexes", "a decoder takes its keys from the records; give --samples to check those");
  } else if (visit.monitor.report().notices.empty()) {
    visit.say(Verdict::ok, "indexes", "no key that is looked up lacks one");
  }
}

void check_topics(const Client& client, const Subscription& subscription, Visit& visit) {
  if (subscription.pattern) {
    const std::set<std::string> names = topics_of(client, subscription);
    return visit.say(names.empty() ? Verdict::warning : Verdict::ok, "topics.regex",
                     "matches " + counted(names.size(), "topic"));
  }
  const Topics found = describe_topics(client, {subscription.topics.begin(), subscription.topics.end()}, visit.stop);
  for (const std::string& topic : subscription.topics) {
    if (found.contains(topic)) {
      visit.say(Verdict::ok, "topic " + topic, "has " + counted(found.at(topic).partitions, "partition"));
    } else {
      visit.say(Verdict::failed, "topic " + topic,
                "does not exist, and the connector would wait for it." +
                    suggestion(topic, std::ranges::to<std::vector>(list_topics(client))));
    }
  }
}

// Silence may pass, as on a busy machine. A refused connection or login is an answer.
void reach_cluster(const Client& client, const std::stop_token& stop) {
  for (;;) {
    try {
      client.await("describe the cluster", stop,
                   [&](rd_kafka_queue_t* reply_to) { rd_kafka_DescribeCluster(client.raw(), nullptr, reply_to); });
      return;
    } catch (const Error& error) {
      if (!client.last_trouble().empty()) throw fatal("cannot be reached or used" + client.last_trouble());
      if (error.status() != GRAFT_RETRY) throw;
      system_clock().sleep(Millis(100), stop);
    }
  }
}

// With the keys of the client that would do the work, since each may have credentials of its own. It joins no group.
void check_kafka(Config keys, const Subscription* subscription, Visit& visit) {
  keys.erase("group.id");
  keys.erase("transactional.id");
  constexpr size_t prefetch_bytes = size_t{8} << 20U;
  const Client client(subscription != nullptr ? RD_KAFKA_CONSUMER : RD_KAFKA_PRODUCER,
                      subscription != nullptr ? consumer_settings(keys, prefetch_bytes) : admin_settings(keys), 0,
                      visit.monitor);
  reach_cluster(client, visit.stop);
  visit.say(Verdict::ok, visit.subject, value_or(keys, "bootstrap.servers") + " can be reached and used");
  if (subscription != nullptr) check_topics(client, *subscription, visit);
}

class Examination {
 public:
  Examination(const Registry& registry, Millis timeout) : registry_(registry), timeout_(timeout), deadline_(timeout) {}

  void start(const std::string& connector, const Redactor& redactor, std::string subject,
             std::function<void(Visit&)> ask) {
    std::packaged_task question([=, stop = deadline_.token(), late = too_late()] {
      Visit visit{Monitor({connector}, redactor, true), stop, subject};
      try {
        ask(visit);
      } catch (const std::exception& error) {
        const auto* failure = dynamic_cast<const Error*>(&error);
        visit.say(Verdict::failed, subject,
                  failure != nullptr && failure->status() == GRAFT_CANCELLED ? late : error.what());
      }
      for (const std::string& notice : visit.monitor.report().notices) visit.say(Verdict::warning, subject, notice);
      return std::move(visit.answers);
    });
    questions_.push_back({question.get_future(), {Verdict::failed, connector, subject, too_late()}});
    std::thread(std::move(question)).detach();
  }

  void start(const Patient& patient) {
    const ConnectorPlan& plan = patient.plan;
    const auto ask = [&](std::string subject, std::function<void(Visit&)> question) {
      start(plan.name, plan.redactor, std::move(subject), std::move(question));
    };
    const auto ask_server = [&](const std::string& role_name, uint32_t kind, const PluginConfig& config,
                                uint32_t role) {
      ask(fmt::format("{} {}", role_name, config.plugin->aliases().front()),
          [&registry = registry_, kind, config, role](Visit& visit) {
            check_server(registry, kind, config, role, visit);
          });
    };
    std::vector<PluginConfig> asked;
    const auto ask_converters = [&](const ChainPlan& chain) {
      for (const auto& [name, config, role] :
           {std::tuple("key converter", &chain.key_converter, GRAFT_ROLE_KEY),
            std::tuple("value converter", &chain.value_converter, GRAFT_ROLE_VALUE),
            std::tuple("header converter", &chain.header_converter, GRAFT_ROLE_HEADER)}) {
        if (registry_.find(GRAFT_CONVERTER_PROBE, config->plugin->name()) == nullptr ||
            std::ranges::contains(asked, *config))
          continue;
        ask_server(name, GRAFT_CONVERTER_PROBE, asked.emplace_back(*config), role);
      }
    };
    if (const auto* source = std::get_if<SourcePlan>(&plan.flow)) {
      ask_server("source", GRAFT_SOURCE_PROBE, source->source, GRAFT_ROLE_NONE);
      ask_converters(source->chain);
      return ask("Kafka, as producer", [keys = plan.producer](Visit& visit) { check_kafka(keys, nullptr, visit); });
    }
    const auto& sink = std::get<SinkPlan>(plan.flow);
    ask("Kafka, as consumer",
        [keys = plan.consumer, topics = sink.subscription](Visit& visit) { check_kafka(keys, &topics, visit); });
    if (!plan.errors.dead_letter_topic.empty()) {
      ask("Kafka, for dead letters", [keys = plan.producer](Visit& visit) { check_kafka(keys, nullptr, visit); });
    }
    for (const auto& [topic, each] : sink.topics) ask_converters(each.chain);
    for (size_t number = 0; number < sink.sinks.size(); ++number) {
      ask(fmt::format("sink {}", sink.sinks[number].plugin->name()),
          [&registry = registry_, patient, number](Visit& visit) { check_sink(registry, patient, number, visit); });
    }
  }

  std::vector<Diagnosis> finish() {
    std::vector<Diagnosis> all;
    // The extra time lets a plugin say what it was waiting for.
    const auto end = started_ + timeout_ + Millis(1000);
    for (auto& [answers, silence] : questions_) {
      const bool has_answered = answers.wait_until(end) == std::future_status::ready;
      std::ranges::move(has_answered ? answers.get() : std::vector{silence}, std::back_inserter(all));
    }
    return all;
  }

 private:
  std::string too_late() const { return fmt::format("gave no answer in {} s", timeout_.count() / 1000); }

  const Registry& registry_;
  Millis timeout_;
  Deadline deadline_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::vector<std::pair<std::future<std::vector<Diagnosis>>, Diagnosis>> questions_;
};

}  // namespace

std::vector<Diagnosis> examine(const Validator& validator, const WorkerConfig& worker,
                               const std::vector<Patient>& patients, Millis timeout) {
  Examination examination(validator.registry(), timeout);
  examination.start("", validator.secrets().redactor(worker.resolved), "Kafka",
                    [keys = worker.admin](Visit& visit) { check_kafka(keys, nullptr, visit); });
  for (const Patient& patient : patients) examination.start(patient);
  return examination.finish();
}

}  // namespace graft::core::checks
