#include "core/cluster/worker.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

TaskRunner::List still_there(auto range) {
  TaskRunner::List tasks;
  for (auto entry = range.first; entry != range.second; ++entry) {
    if (auto task = entry->second.lock()) tasks.push_back(std::move(task));
  }
  return tasks;
}

}  // namespace

InvalidConfig::InvalidConfig(const std::vector<Problem>& problems)
    : std::runtime_error(fmt::format("Connector configuration is invalid and contains the following {} error(s):\n{}",
                                     problems.size(), describe(problems))) {}

Worker::Worker(const Validator& validator, std::unique_ptr<StateStore> store, TaskFactory make_task,
               Millis stop_timeout)
    : validator_(validator), store_(std::move(store)), make_task_(std::move(make_task)), stop_timeout_(stop_timeout) {
  for (auto& [name, stored] : store_->load_connectors()) connectors_[name].stored = std::move(stored);
}

void Worker::start() {
  const std::scoped_lock lock(mutex_);
  is_started_ = true;
  for (auto& [name, connector] : connectors_) launch(name, connector, validator_.validate(connector.stored.config));
}

bool Worker::stop() {
  std::unique_lock lock(mutex_);
  is_started_ = false;
  for (auto& [name, connector] : connectors_) retire(name, std::exchange(connector.tasks, {}));
  const TaskRunner::List tasks = still_there(std::pair(retired_.begin(), retired_.end()));
  lock.unlock();
  return TaskRunner::await_end(tasks, stop_timeout_);
}

std::vector<std::string> Worker::names() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> names;
  for (const auto& [name, connector] : connectors_) names.push_back(name);
  return names;
}

ConnectorView Worker::view(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  return view_of(name, find(name));
}

std::vector<ConnectorView> Worker::views() const {
  const std::scoped_lock lock(mutex_);
  std::vector<ConnectorView> views;
  for (const auto& [name, connector] : connectors_) views.push_back(view_of(name, connector));
  return views;
}

ConnectorView Worker::view_of(const std::string& name, const Connector& connector) const {
  ConnectorView view{name, validator_.secrets().masked(connector.stored.config), connector.connector_class,
                     connector.trace.empty() ? connector.stored.target : State::failed, connector.trace};
  for (const auto& task : connector.tasks) view.tasks.push_back(task->status());
  return view;
}

Validation Worker::validate(Config config) const { return unmask_and_validate(config); }

Validation Worker::unmask_and_validate(Config& config) const {
  Config stored;
  {
    const std::scoped_lock lock(mutex_);
    const auto found = connectors_.find(std::string(trim(value_or(config, "name"))));
    if (found != connectors_.end()) stored = found->second.stored.config;
  }
  const std::vector<Problem> masks = validator_.secrets().unmask(config, stored);
  Validation validation = validator_.validate(config);
  validation.problems.insert(validation.problems.begin(), masks.begin(), masks.end());
  return validation;
}

bool Worker::put(Config config, Existing existing, State initial) {
  const std::string name(trim(value_or(config, "name")));
  Validation validation = unmask_and_validate(config);
  if (!validation.problems.empty()) throw InvalidConfig(validation.problems);

  const std::scoped_lock lock(mutex_);
  const bool is_new = !connectors_.contains(name);
  if (!is_new && existing == Existing::refuse) throw Conflict(fmt::format("Connector {} already exists", name));
  StoredConnector stored{std::move(config), is_new ? initial : find(name).stored.target};
  store_->store_connector(name, stored);
  log(Level::info, fmt::format("[{}] {}", name, is_new ? "Created" : "Updated"));
  Connector& connector = connectors_[name];
  connector.stored = std::move(stored);
  launch(name, connector, std::move(validation));
  return is_new;
}

void Worker::remove(const std::string& name) {
  std::unique_lock lock(mutex_);
  Connector& connector = find(name);
  store_->remove_connector(name);
  log(Level::info, fmt::format("[{}] Deleted", name));
  retire(name, connector.tasks);
  connectors_.erase(name);
  await_retired(name, std::move(lock));
}

void Worker::set_target(const std::string& name, State target) {
  std::unique_lock lock(mutex_);
  Connector& connector = find(name);
  const State before = connector.stored.target;
  if (before == target) return;
  store_->store_connector(name, {connector.stored.config, target});
  connector.stored.target = target;
  log(Level::info, fmt::format("[{}] Now {}", name, name_of(target)));
  if (before == State::stopped || target == State::stopped) {
    launch(name, connector, validator_.validate(connector.stored.config));
    await_retired(name, std::move(lock));
  } else {
    for (const auto& task : connector.tasks) task->set_paused(target == State::paused);
  }
}

ConnectorView Worker::restart(const std::string& name, bool include_tasks, bool only_failed) {
  const std::scoped_lock lock(mutex_);
  Connector& connector = find(name);
  ConnectorView view = view_of(name, connector);
  const auto restarts = [&](State& state) {
    if (only_failed && state != State::failed) return false;
    state = State::restarting;
    return true;
  };
  restarts(view.state);
  std::vector<int> tasks;
  for (TaskStatus& task : view.tasks) {
    if (include_tasks && restarts(task.state)) tasks.push_back(task.id);
  }
  // A connector is nothing but its plan, so only one without a plan has anything to restart.
  if (!connector.plan) launch(name, connector, validator_.validate(connector.stored.config));
  for (const int task : tasks) relaunch_task(name, connector, task);
  return view;
}

void Worker::restart_task(const std::string& name, int task) {
  const std::scoped_lock lock(mutex_);
  Connector& connector = find(name);
  if (task < 0 || std::cmp_greater_equal(task, connector.tasks.size())) {
    throw NotFound(fmt::format("Unknown task: {}-{}", name, task));
  }
  relaunch_task(name, connector, task);
}

Worker::Connector& Worker::find(const std::string& name) {
  return const_cast<Connector&>(std::as_const(*this).find(name));
}

const Worker::Connector& Worker::find(const std::string& name) const {
  const auto found = connectors_.find(name);
  if (found == connectors_.end()) throw NotFound(fmt::format("Connector {} not found", name));
  return found->second;
}

void Worker::launch(const std::string& name, Connector& connector, Validation validation) {
  retire(name, std::exchange(connector.tasks, {}));
  connector.connector_class = std::move(validation.connector_class);
  connector.plan.reset();
  connector.trace.clear();
  if (!is_started_ || connector.stored.target == State::stopped) return;
  if (!validation.problems.empty()) {
    connector.trace = InvalidConfig(validation.problems).what();
    log(Level::error, fmt::format("[{}] {}", name, connector.trace));
    return;
  }
  connector.plan = std::make_shared<const ConnectorPlan>(std::move(validation.plan));
  for (int task = 0; task < connector.plan->tasks; ++task) connector.tasks.push_back(start_task(name, connector, task));
}

// References are resolved again, since a changed secret is a common reason to restart.
void Worker::relaunch_task(const std::string& name, Connector& connector, int task) {
  if (!connector.plan) return;
  Validation validation = validator_.validate(connector.stored.config);
  if (!validation.problems.empty() || validation.plan.tasks != connector.plan->tasks) {
    launch(name, connector, std::move(validation));
    return;
  }
  connector.plan = std::make_shared<const ConnectorPlan>(std::move(validation.plan));
  retire(name, {connector.tasks[task]});
  connector.tasks[task] = start_task(name, connector, task);
}

std::shared_ptr<TaskRunner> Worker::start_task(const std::string& name, const Connector& connector, int task) {
  auto runner = std::make_shared<TaskRunner>(connector.plan, task, connector.stored.target == State::paused);
  runner->start(
      [make = make_task_, offsets = store_->offsets(name)](const auto& context) { return make(context, offsets); },
      still_there(retired_.equal_range(name)), stop_timeout_);
  return runner;
}

void Worker::retire(const std::string& name, const TaskRunner::List& tasks) {
  std::erase_if(retired_, [](const auto& entry) { return entry.second.expired(); });
  for (const auto& task : tasks) {
    task->request_stop();
    retired_.emplace(name, task);
  }
}

void Worker::await_retired(const std::string& name, std::unique_lock<std::mutex> lock) {
  const TaskRunner::List tasks = still_there(retired_.equal_range(name));
  lock.unlock();
  if (!TaskRunner::await_end(tasks, stop_timeout_)) {
    log(Level::warning, fmt::format("[{}] A task did not stop in time, and is left behind", name));
  }
}

}  // namespace graft::core
