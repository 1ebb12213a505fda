#include "core/cluster/worker.hpp"

#include <fmt/format.h>

#include <random>
#include <utility>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

NotFound no_such_connector(const std::string& name) { return NotFound(fmt::format("Connector {} not found", name)); }

void note(const std::string& name, std::string_view event) {
  log(Level::info, fmt::format("[{}] {}", name, event), name);
}

// By chance, so that neither a connector that is made again nor the same change from another worker looks like it.
int64_t new_revision() {
  std::random_device random;
  return std::uniform_int_distribution<int64_t>(1, int64_t{1} << 53)(random);
}

void start_afresh(StoredConnector& connector, int64_t revision = new_revision()) {
  connector.revision = revision;
  connector.restarts.clear();
  connector.crash.clear();
}

ConnectorPlan valid_plan(const ConfigCheck& check, std::vector<Problem> problems = {}) {
  Validation validation = check.result();
  problems.insert(problems.end(), validation.problems.begin(), validation.problems.end());
  if (!problems.empty()) throw InvalidConfig(problems);
  return std::move(validation.plan);
}

// For what follows a change that is stored: its failure must not make the change look refused.
void tidy_up(const std::string& name, std::string_view what, const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    log(Level::warning, fmt::format("[{}] Cannot {}: {}", name, what, error.what()), name);
  }
}

constexpr std::string_view fencing = "fence its tasks, so a transaction that one left open lasts until its timeout";

}  // namespace

InvalidConfig::InvalidConfig(const std::vector<Problem>& problems)
    : std::runtime_error(fmt::format("Connector configuration is invalid and contains the following {} error(s):\n{}",
                                     problems.size(), describe(problems))) {}

Worker::Worker(Supervisor::Parts parts)
    : validator_(parts.validator), store_(parts.store), peers_(parts.peers), supervisor_(std::move(parts)) {}

std::optional<StoredConnector> Worker::find(const std::string& name) const {
  store_.catch_up();
  return find_in(*store_.connectors(), name);
}

StoredConnector Worker::require(const std::string& name) const {
  std::optional<StoredConnector> stored = find(name);
  if (!stored) throw no_such_connector(name);
  return std::move(*stored);
}

std::vector<std::string> Worker::names() const {
  store_.catch_up();
  const auto connectors = store_.connectors();
  std::vector<std::string> names;
  for (const auto& [name, connector] : *connectors) names.push_back(name);
  return names;
}

ConnectorView Worker::view(const std::string& name) const {
  store_.catch_up();
  std::optional<ConnectorView> view = supervisor_.view(name);
  if (!view) throw no_such_connector(name);
  return std::move(*view);
}

std::vector<ConnectorView> Worker::views() const {
  store_.catch_up();
  return supervisor_.views();
}

Validation Worker::inspect(const std::string& name) const {
  return ConfigCheck(validator_, require(name).config, Trial::none).result();
}

void Worker::refuse_if_quarantined(const std::string& name) const {
  const std::optional<StoredConnector> stored = find_in(*store_.connectors(), name);
  if (stored && !stored->crash.empty()) throw Conflict(stored->crash);
}

ConnectorPlan Worker::plan_to_run(const std::string& name) const {
  const StoredConnector stored = require(name);
  refuse_if_quarantined(name);
  return valid_plan(ConfigCheck(validator_, stored.config, Trial::instances, name));
}

Validation Worker::validate(Config config) const {
  const StoredConnector stored = find(std::string(trim(value_or(config, "name")))).value_or(StoredConnector());
  const std::vector<Problem> masks = validator_.secrets().unmask(config, stored.config);
  Validation validation =
      ConfigCheck(validator_, config, stored.crash.empty() ? Trial::instances : Trial::none).result();
  validation.problems.insert(validation.problems.begin(), masks.begin(), masks.end());
  return validation;
}

std::function<void(StoredConnector&)> Worker::accept(const std::string& name, Config config, const Config& stored) {
  std::vector<Problem> masks = validator_.secrets().unmask(config, stored);
  const ConfigCheck check(validator_, config, Trial::instances);
  const int tasks = valid_plan(check, std::move(masks)).tasks;
  const int64_t revision = new_revision();
  supervisor_.offer(name, revision, check);
  return [this, name, config = std::move(config), tasks, revision](StoredConnector& connector) {
    connector.config = config;
    connector.unfenced_tasks = std::max(connector.unfenced_tasks, connector.tasks);
    if (std::exchange(connector.tasks, tasks) != tasks) {
      connector.first_slot = free_slots(*store_.connectors(), name, tasks);
    }
    start_afresh(connector, revision);
  };
}

bool Worker::put(Config config, Existing existing, State initial) {
  const std::string name(trim(value_or(config, "name")));
  const std::optional<StoredConnector> known = find(name);
  if (existing == Existing::leave_if_same && known && known->config == config) {
    // Checking it may be what crashed.
    if (!known->crash.empty()) return false;
    const ConfigCheck check(validator_, config, Trial::instances, name);
    valid_plan(check);
    supervisor_.offer(name, known->revision, check);
    return false;
  }

  const auto set_config = accept(name, std::move(config), known ? known->config : Config());
  bool is_new = false;
  store_.update(name, [&](std::optional<StoredConnector>& stored) {
    is_new = !stored;
    if (!is_new && existing == Existing::refuse) throw Conflict(fmt::format("Connector {} already exists", name));
    if (is_new) stored.emplace().target = initial;
    set_config(*stored);
  });
  note(name, is_new ? "Created" : "Updated");
  supervisor_.apply(name);
  return is_new;
}

// It is laid over the masked config, so that a new address needs the secrets typed again, as with a whole config.
void Worker::patch(const std::string& name, const Config& changed, const std::vector<std::string>& removed) {
  const StoredConnector known = require(name);
  Config config = overlaid(validator_.secrets().masked(known.config), changed);
  for (const std::string& key : removed) config.erase(key);
  if (trim(config.try_emplace("name", name).first->second) != name) {
    throw std::invalid_argument("a connector's name cannot be changed");
  }
  const auto set_config = accept(name, std::move(config), known.config);
  edit(name, [&](StoredConnector& stored) {
    if (stored.config != known.config) throw Conflict("Cannot complete request because of a conflicting operation");
    set_config(stored);
  });
  note(name, "Updated");
}

void Worker::edit(const std::string& name, const std::function<void(StoredConnector&)>& change) {
  store_.update(name, [&](std::optional<StoredConnector>& stored) {
    if (!stored) throw no_such_connector(name);
    change(*stored);
  });
  supervisor_.apply(name);
}

void Worker::remove(const std::string& name) {
  std::optional<StoredConnector> removed;
  store_.update(name, [&](std::optional<StoredConnector>& stored) {
    removed = std::exchange(stored, std::nullopt);
    if (!removed) throw no_such_connector(name);
  });
  note(name, "Deleted");
  supervisor_.apply(name);
  supervisor_.await_retired(name);
  tidy_up(name, "forget its topics", [&] { peers_.forget_topics(name); });
  // A connector of the same name may follow, which will not know of these tasks.
  tidy_up(name, fencing, [&] { fence_if_source(name, *removed); });
}

void Worker::set_target(const std::string& name, State target) {
  supervisor_.pass_on_topics();
  State before = target;
  edit(name, [&](StoredConnector& stored) {
    before = std::exchange(stored.target, target);
    if (before == State::stopped && target != before) start_afresh(stored);
  });
  if (before != target) note(name, fmt::format("Now {}", name_of(target)));
  if (target != State::stopped) return;
  await_end(name, std::chrono::seconds(2));
  tidy_up(name, fencing, [&] {
    // It may have been resumed meanwhile.
    if (const auto stored = find(name); stored && stored->target == target) fence_if_source(name, *stored);
  });
}

ConnectorView Worker::restart(const std::string& name, bool include_tasks, bool only_failed) {
  ConnectorView view = this->view(name);
  // A connector is nothing but its plan, so only one that failed to make it has anything to restart.
  const bool lacks_plan = view.state == State::failed;
  const auto restarts = [&](State& state) {
    if (only_failed && state != State::failed) return false;
    state = State::restarting;
    return true;
  };
  restarts(view.state);
  std::vector<int> tasks;
  for (TaskStatus& task : view.tasks) {
    if (!include_tasks || !restarts(task.state)) continue;
    task.published.clear();
    tasks.push_back(task.id);
  }
  edit(name, [&](StoredConnector& stored) {
    if (lacks_plan) start_afresh(stored);
    for (const int task : tasks) ++stored.restarts[task];
  });
  return view;
}

void Worker::restart_task(const std::string& name, int task) {
  if (!std::ranges::contains(view(name).tasks, task, &TaskStatus::id)) {
    throw NotFound(fmt::format("Unknown task: {}-{}", name, task));
  }
  edit(name, [&](StoredConnector& stored) { ++stored.restarts[task]; });
}

void Worker::quarantine(const std::string& name, const std::string& cause) {
  edit(name, [&](StoredConnector& stored) { stored.crash = cause; });
  log(Level::error, fmt::format("[{}] {}", name, cause), name);
  tidy_up(name, fencing, [&] { fence_if_source(name, require(name)); });
}

void Worker::await_stopped(const std::string& name) {
  const StoredConnector stored = require(name);
  if (stored.target != State::stopped) {
    throw std::invalid_argument(
        "Connectors must be in the STOPPED state before their offsets can be modified. This can be done for the "
        "specified connector by issuing a 'PUT' request to the '/connectors/" +
        name + "/stop' endpoint");
  }
  supervisor_.apply(name);
  await_end(name, std::chrono::seconds(12));
  fence_if_source(name, stored);
}

// A worker that died never says that its tasks have ended.
void Worker::await_end(const std::string& name, Millis patience_with_others) {
  supervisor_.await_retired(name);
  const Millis deadline = system_clock().now() + patience_with_others;
  while (peers_.runs_elsewhere(name) && system_clock().now() < deadline) system_clock().sleep(Millis(50), {});
}

// A class that this worker does not know may be a source on another.
void Worker::fence_if_source(const std::string& name, const StoredConnector& connector) {
  const auto found = validator_.find_class(trim(value_or(connector.config, "connector.class")));
  if (!found || found->is_source) store_.fence_sources(name, connector);
}

TopicNames Worker::topics(const std::string& name) {
  supervisor_.pass_on_topics();
  return peers_.topics(name);
}

void Worker::reset_topics(const std::string& name) {
  supervisor_.pass_on_topics();
  peers_.forget_topics(name);
}

}  // namespace graft::core
