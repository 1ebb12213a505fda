#include "core/cluster/supervisor.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/base/text.hpp"
#include "core/cluster/refusals.hpp"

namespace graft::core {
namespace {

constexpr Millis tick(250);

bool is_to_run(const StoredConnector& stored) { return stored.target != State::stopped && stored.crash.empty(); }
bool is_source(const ConnectorPlan& plan) { return std::holds_alternative<SourcePlan>(plan.flow); }

Incarnation current(const std::string& name, const StoredConnector& stored, int task) {
  return {name, task, stored.revision, stored.restarts_of(task)};
}

}  // namespace

void Supervisor::Alarm::ring() {
  const std::scoped_lock lock(mutex);
  is_set = true;
  rang.notify_all();
}

Supervisor::Supervisor(Parts parts) : parts_(std::move(parts)) {}

void Supervisor::start() {
  {
    const std::scoped_lock lock(mutex_);
    is_running_ = true;
  }
  parts_.peers.join([this] { on_share_changed(); });
  thread_ = std::jthread([this](const std::stop_token& stop) { tend(stop); });
}

bool Supervisor::stop() {
  thread_ = {};
  std::unique_lock lock(mutex_);
  is_running_ = false;
  for (auto& [name, connector] : connectors_) {
    for (const auto& [id, task] : std::exchange(connector.tasks, {})) retire(task);
  }
  const TaskRunner::List tasks = retired([](const auto&...) { return true; });
  lock.unlock();
  const bool is_clean = TaskRunner::await_end(tasks, parts_.stop_timeout);
  parts_.peers.leave();
  return is_clean;
}

bool Supervisor::is_ready() const {
  const std::scoped_lock lock(mutex_);
  return is_running_ && parts_.peers.share().is_settled;
}

void Supervisor::tend(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      {
        const std::scoped_lock lock(mutex_);
        reconcile();
      }
      pass_on_topics();
      parts_.peers.publish([this] { return bulletins(); });
    } catch (const std::exception& error) {
      log(Level::error, fmt::format("Cannot look after the tasks: {}", error.what()));
    }
    std::unique_lock lock(alarm_->mutex);
    alarm_->rang.wait_for(lock, stop, tick, [&] { return std::exchange(alarm_->is_set, false); });
  }
}

// Sinks are kept apart by their own groups. A source must have ended before its slot is given away.
void Supervisor::on_share_changed() {
  std::unique_lock lock(mutex_);
  reconcile();
  const TaskRunner::List sources = retired([](const auto&, const TaskRunner& task) { return is_source(task.plan()); });
  lock.unlock();
  if (!parts_.peers.share().is_settled) TaskRunner::await_end(sources, parts_.stop_timeout);
}

void Supervisor::offer(const std::string& name, int64_t revision, ConfigCheck check) {
  const std::scoped_lock lock(mutex_);
  offers_.insert_or_assign(name, Offer{revision, std::move(check)});
}

void Supervisor::apply(const std::string& name) {
  std::unique_lock lock(mutex_);
  reconcile();
  const auto found = connectors_.find(name);
  if (found == connectors_.end() || !found->second.check) return;
  const ConfigCheck check = *found->second.check;
  lock.unlock();
  check.wait();
  lock.lock();
  reconcile();
}

void Supervisor::await_retired(const std::string& name) {
  std::unique_lock lock(mutex_);
  const TaskRunner::List tasks = retired([&](const std::string& connector, const auto&) { return connector == name; });
  lock.unlock();
  if (!TaskRunner::await_end(tasks, parts_.stop_timeout)) {
    log(Level::warning, fmt::format("[{}] A task did not stop in time, and is left behind", name), name);
  }
}

void Supervisor::pass_on_topics() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, connector] : connectors_) {
    for (const auto& [id, task] : connector.tasks) {
      if (const TopicNames topics = task.runner->monitor().take_topics(); !topics.empty()) {
        parts_.peers.add_topics(name, topics);
      }
    }
  }
}

void Supervisor::reconcile() {
  if (!is_running_) return;
  std::erase_if(retired_, [](const Running& task) { return task.runner->has_ended(); });
  if (const auto stored = parts_.store.connectors(); stored != adopted_) {
    std::erase_if(connectors_, [&](const auto& entry) {
      if (stored->contains(entry.first)) return false;
      for (const auto& [id, task] : entry.second.tasks) retire(task);
      return true;
    });
    for (const auto& [name, connector] : *stored) adopt(name, connectors_[name], connector);
    adopted_ = stored;
  }
  const Share share = parts_.peers.share();
  for (auto& [name, connector] : connectors_) {
    if (connector.check) finish_check(name, connector);
    steer(name, connector, share);
  }
}

// References are resolved again for each restart, since a changed secret is a common reason for one.
void Supervisor::adopt(const std::string& name, Connector& connector, const StoredConnector& stored) {
  if (connector.stored == stored) return;
  const std::optional<StoredConnector> before = std::exchange(connector.stored, stored);
  if (!before || before->config != stored.config) {
    connector.connector_class = parts_.validator.find_class(trim(value_or(stored.config, "connector.class")));
  }
  std::optional<ConfigCheck> offered = take_offer(name, stored.revision);
  if (!is_to_run(stored)) {
    connector.check.reset();
    connector.plan.reset();
    connector.trace = stored.target == State::stopped ? "" : stored.crash;
  } else if (!before || !is_to_run(*before) || before->revision != stored.revision ||
             before->restarts != stored.restarts) {
    connector.check = std::move(offered);
    if (!connector.check) {
      connector.check.emplace(parts_.validator, stored.config, Trial::instances, name,
                              [alarm = alarm_] { alarm->ring(); });
    }
    connector.trace.clear();
  }
  for (const auto& [id, task] : connector.tasks) task.runner->set_paused(stored.target == State::paused);
}

std::optional<ConfigCheck> Supervisor::take_offer(const std::string& name, int64_t revision) {
  const auto found = offers_.find(name);
  if (found == offers_.end() || found->second.revision != revision) return std::nullopt;
  return std::move(offers_.extract(found).mapped().check);
}

// An overdue check fails the connector, and is still heard if it ends.
void Supervisor::finish_check(const std::string& name, Connector& connector) {
  const bool is_done = connector.check->is_done();
  if (!is_done && !(connector.check->is_overdue() && connector.trace.empty())) return;
  Validation validation = connector.check->result();
  if (is_done) connector.check.reset();
  if (validation.connector_class) connector.connector_class = std::move(validation.connector_class);
  connector.plan.reset();
  connector.trace.clear();
  if (validation.problems.empty()) {
    connector.plan = std::make_shared<const ConnectorPlan>(std::move(validation.plan));
  } else {
    connector.trace = InvalidConfig(validation.problems).what();
    log(Level::error, fmt::format("[{}] {}", name, connector.trace), name);
  }
}

void Supervisor::steer(const std::string& name, Connector& connector, const Share& share) {
  const StoredConnector& stored = *connector.stored;
  std::erase_if(connector.tasks, [&](const auto& entry) {
    const auto& [id, task] = entry;
    const ConnectorPlan& plan = task.runner->plan();
    const bool stays = connector.plan && connector.plan->tasks == plan.tasks && task.id == current(name, stored, id) &&
                       share.covers(stored, id) && (share.is_settled || !is_source(plan));
    if (!stays) retire(task);
    return !stays;
  });
  if (!connector.plan || connector.check || !share.is_settled) return;
  for (int id = 0; id < connector.plan->tasks; ++id) {
    if (share.covers(stored, id) && !connector.tasks.contains(id)) {
      connector.tasks.emplace(id, launch(current(name, stored, id), connector));
    }
  }
}

Supervisor::Running Supervisor::launch(const Incarnation& id, const Connector& connector) {
  auto runner = std::make_shared<TaskRunner>(connector.plan, id.task, connector.stored->target == State::paused);
  runner->start(
      [make = parts_.make_task, revision = id.revision](const TaskContext& context, std::stop_token stop) {
        return make(context, revision, std::move(stop));
      },
      retired([&](const std::string& name, const auto&) { return name == id.connector; }), parts_.stop_timeout);
  return {id, std::move(runner)};
}

void Supervisor::retire(const Running& task) {
  task.runner->request_stop();
  retired_.push_back(task);
}

TaskRunner::List Supervisor::retired(
    const std::function<bool(const std::string& name, const TaskRunner&)>& is_wanted) const {
  TaskRunner::List tasks;
  for (const auto& [id, runner] : retired_) {
    if (!runner->is_left_behind() && is_wanted(id.connector, *runner)) tasks.push_back(runner);
  }
  return tasks;
}

TaskStatus Supervisor::status_of(const Running& task) const {
  TaskStatus status = task.runner->status();
  status.worker_id = parts_.worker_id;
  return status;
}

ConnectorView Supervisor::view_of(const std::string& name, const Connector& connector) const {
  ConnectorView view{name, parts_.validator.secrets().masked(connector.stored->config), connector.connector_class,
                     connector.trace.empty() ? connector.stored->target : State::failed, connector.trace};
  for (int id = 0; connector.plan && id < connector.plan->tasks; ++id) {
    if (const auto local = connector.tasks.find(id); local != connector.tasks.end()) {
      view.tasks.push_back(status_of(local->second));
    } else {
      view.tasks.push_back(parts_.peers.status_of(current(name, *connector.stored, id))
                               .value_or(TaskStatus{.id = id, .worker_id = parts_.worker_id, .is_local = false}));
    }
  }
  return view;
}

std::optional<ConnectorView> Supervisor::view(const std::string& name) {
  apply(name);
  const std::scoped_lock lock(mutex_);
  const auto found = connectors_.find(name);
  return found == connectors_.end() ? std::nullopt : std::optional(view_of(name, found->second));
}

std::vector<ConnectorView> Supervisor::views() {
  const std::scoped_lock lock(mutex_);
  reconcile();
  std::vector<ConnectorView> views;
  for (const auto& [name, connector] : connectors_) views.push_back(view_of(name, connector));
  return views;
}

TaskRunner::List Supervisor::local_tasks(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  TaskRunner::List tasks;
  if (const auto found = connectors_.find(name); found != connectors_.end()) {
    for (const auto& [id, task] : found->second.tasks) tasks.push_back(task.runner);
  }
  return tasks;
}

// A task that is stopping still counts, so that nobody changes offsets under it.
std::vector<Bulletin> Supervisor::bulletins() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Bulletin> all;
  for (const auto& [name, connector] : connectors_) {
    const std::string version = connector.connector_class ? connector.connector_class->version : "";
    for (const auto& [id, task] : connector.tasks) all.push_back({task.id, status_of(task), version});
  }
  for (const Running& task : retired_) {
    const auto found = connectors_.find(task.id.connector);
    if (found != connectors_.end() && !is_to_run(*found->second.stored) && !task.runner->is_left_behind()) {
      all.push_back({task.id, status_of(task)});
    }
  }
  return all;
}

}  // namespace graft::core
