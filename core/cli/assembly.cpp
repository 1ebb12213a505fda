#include "core/cli/assembly.hpp"

#include <fmt/format.h>

#include "core/base/crashes.hpp"
#include "core/distributed/group_peers.hpp"
#include "core/pipeline/sink_task.hpp"
#include "core/pipeline/source_task.hpp"

namespace graft::core {
namespace {

std::unique_ptr<Task> make_sink_task(const TaskContext& context) {
  std::unique_ptr<Consumer> consumer = make_consumer(context, prefetch_budget(context.plan.memory_budget));
  std::unique_ptr<Producer> dead_letters;
  if (!context.plan.errors.dead_letter_topic.empty()) {
    dead_letters = make_producer(context, "connector-dlq-producer", Waiter::dead_letters);
  }
  auto background = make_background_thread([&reader = *consumer] { reader.wake(); });
  return std::make_unique<SinkTask>(context, std::move(consumer), std::move(dead_letters), std::move(background));
}

}  // namespace

Assembly::Assembly(const WorkerConfig& config, const Validator& validator) : config_(config), validator_(validator) {
  if (!config.cluster) {
    store_ = open_state_folder(config.state_folder);
    peers_ = std::make_unique<NoPeers>();
    return;
  }
  const Redactor redactor = validator.secrets().redactor(config.resolved);
  try {
    storage_.emplace(*config.cluster, redactor);
    store_.reset(topic_store_ = new TopicStore(*storage_));
    peers_ = make_group_peers(*storage_, *store_);
  } catch (const Error& error) {
    throw std::runtime_error(redactor.redact(error.what()));
  }
  move_state_folder(config.state_folder, *store_);
}

Supervisor::Parts Assembly::parts(std::string worker_id) {
  const auto make_task = [this](const TaskContext& context, int64_t revision, const std::stop_token& stop) {
    const bool is_sink = std::holds_alternative<SinkPlan>(context.plan.flow);
    return is_sink ? make_sink_task(context) : make_source_task(context, revision, stop);
  };
  return {validator_, *store_, *peers_, make_task, std::move(worker_id), config_.shutdown_timeout};
}

std::unique_ptr<Task> Assembly::make_source_task(const TaskContext& context, int64_t revision,
                                                 const std::stop_token& stop) {
  auto [producer, offsets] =
      topic_store_ != nullptr ? topic_store_->take_over_source(context, revision, stop) : TopicStore::Outlet();
  if (!producer) {
    const TaskId& id = context.monitor.id();
    const bool is_atomic = std::get<SourcePlan>(context.plan.flow).source.plugin->has(GRAFT_ATOMIC_POLLS);
    producer = make_producer(context, "connector-producer", Waiter::kafka,
                             {is_atomic ? fmt::format("graft-{}-{}", id.connector, id.task) : ""});
    offsets = store_->offsets(id.connector);
  }
  return std::make_unique<SourceTask>(context, std::move(producer), std::move(offsets), config_.offset_flush_interval);
}

void Assembly::guard_against_crashes(Worker& worker) const {
  if (const std::optional<Crash> crash = last_crash(config_.state_folder)) {
    log(Level::error, "The last run ended in a crash: " + crash->cause);
    for (const std::string& name : worker.names()) {
      if (!crash->is_from(name)) continue;
      worker.quarantine(name, fmt::format("This connector crashed the worker: {}. It stays down until it is restarted "
                                          "or its config is changed",
                                          crash->cause));
    }
    forget_crash(config_.state_folder);
  }
  record_crashes(config_.state_folder);
}

std::string Assembly::state_place() const {
  return config_.cluster ? "Kafka, as one of the group " + config_.cluster->group : config_.state_folder.string();
}

}  // namespace graft::core
