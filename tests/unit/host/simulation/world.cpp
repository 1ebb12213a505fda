#include "tests/unit/host/simulation/world.hpp"

#include <utility>

#include "core/base/text.hpp"
#include "core/config/validation.hpp"
#include "core/pipeline/sink_task.hpp"
#include "tests/unit/host/simulation/plugins.hpp"

namespace graft::test {

using namespace core;

namespace {

World* current_world = nullptr;

// Runs a job when the world says so. One that is interrupted may be at any point of its retries.
class ManualBackground final : public Background {
 public:
  explicit ManualBackground(World& world) : world_(world) {}

  void start(Job job) override {
    job_ = std::move(job);
    stop_ = {};
  }
  bool is_done() const override { return !job_; }
  void wait(Millis timeout) override { world_.pass(timeout); }

  void interrupt() override {
    is_interrupted = true;
    if (world_.chance(0.5)) cancel();
    run();
    is_interrupted = false;
  }

  void run() {
    if (job_) job_({stop_.get_token(), stop_.get_token()});
    job_ = nullptr;
  }

  void cancel() { stop_.request_stop(); }
  void drop() { job_ = nullptr; }

  bool is_interrupted = false;

 private:
  World& world_;
  Job job_;
  std::stop_source stop_;
};

}  // namespace

struct World::Node {
  int member;
  Monitor monitor{{"simulated"}, {}, true};
  ManualBackground* background = nullptr;
  std::unique_ptr<SinkTask> task;
  bool is_busy = false;

  bool is_dead = false;
  bool is_paused = false;
};

int64_t number_in(std::string_view value) { return parse_integer(value.substr(value.find(' ') + 1)).value(); }

Config text_converters() {
  return {{"key.converter", "text"}, {"value.converter", "text"}, {"header.converter", "text"}};
}

World::World(uint32_t seed, const Config& connector, size_t partitions) : random_(seed) {
  current_world = this;
  const WorkerConfig worker(text_converters());
  const Config base{{"name", "simulated"}, {"connector.class", "GraftSink"}, {"topics", topic}, {"sink", "ledger"}};
  Validation validation = Validator(test_plugins(), worker).validate(overlaid(base, connector));
  if (!validation.problems.empty()) throw std::invalid_argument(describe(validation.problems));
  plan_ = std::move(validation.plan);
  is_ordered = std::get<SinkPlan>(plan_.flow).merges_partitions;
  broker.log.resize(partitions);
  add_node();
}

World::~World() {
  for (const auto& node : nodes_) node->background->drop();
}

World& World::current() { return *current_world; }

void World::add_node() {
  Node& node = *nodes_.emplace_back(new Node{next_member_++});
  auto background = std::make_unique<ManualBackground>(*this);
  node.background = background.get();
  node.task = std::make_unique<SinkTask>(TaskContext{plan_, node.monitor, *this}, join_group(*this, node.member),
                                         dead_letter_producer(*this), std::move(background));
}

void World::remove_node(Node& node) {
  node.background->drop();
  broker.members.erase(node.member);
  ++broker.generation;
  std::erase_if(nodes_, [&](const auto& each) { return each.get() == &node; });
}

// From its crash on, whatever a node tries fails, until the world gets control back and removes it.
void World::maybe_crash() {
  if (!running_->is_dead && fault(0.002)) {
    running_->is_dead = true;
    ++crashes;
  }
  if (running_->is_dead) throw fatal("crashed");
}

// A zombie's claim is refused until its task polls and interrupts it. A task cannot poll during its job
// here, so any wait may be cut short.
void World::sleep(Millis duration, std::stop_token /*stop*/) {
  pass(duration);
  if (running_->background->is_interrupted || chance(0.2)) running_->background->cancel();
  let_others_run();
}

void World::stall(Millis time) {
  pass(time);
  stalls.push_back(background_call_time());
}

Millis World::background_call_time() const { return nodes_.front()->task->background_call_time(); }

void World::let_others_run() {
  for (size_t turns = fault(0.1) ? below(30) : 0; turns > 0; --turns) {
    Node& node = *nodes_[below(nodes_.size())];
    if (!node.is_busy) step(node);
  }
}

void World::step(Node& node) {
  if (node.is_dead) return;
  Node* const outer = std::exchange(running_, &node);
  node.is_busy = true;
  try {
    // A job that is held back for long makes the task pause its partitions.
    if (!node.background->is_done() && chance(has_faults_ ? 0.3 : 1)) {
      node.background->run();

    } else if (outer == nullptr && fault(0.02)) {
      disturb(node);
    } else {
      node.task->step({});
    }
  } catch (const Error& error) {
    if (!node.is_dead) {
      failure = error.what();
      node.task->close();
      node.is_dead = true;
    }
  }
  if (fault(0.01)) pass(Millis(3000));
  node.is_busy = false;
  running_ = outer;
}

void World::disturb(Node& node) {
  switch (below(4)) {
    case 0:
      node.task->set_paused(node.is_paused = !node.is_paused);
      break;
    case 1:
      node.task->close();
      node.is_dead = true;
      break;
    case 2:
      if (!is_ordered && nodes_.size() < 3) add_node();
      break;
    default:
      ++broker.generation;
  }
}

void World::run_with_faults(int steps) {
  has_faults_ = true;
  for (; steps > 0 && failure.empty(); --steps) {
    Node& node = *nodes_[below(nodes_.size())];
    step(node);
    if (node.is_dead) remove_node(node);
    if (nodes_.empty()) add_node();
  }
  has_faults_ = false;
}

void World::run_to_end() {
  std::vector<Node*> dead;
  for (const auto& node : nodes_) {
    if (node->is_dead) dead.push_back(node.get());
    if (!node->is_dead) node->task->set_paused(false);
  }
  for (Node* node : dead) remove_node(*node);
  if (nodes_.empty()) add_node();
  // Commits that were dropped are made up for by the next assignment.
  ++broker.generation;
  const auto is_at_end = [&](const auto& entry) { return entry.second.offset == std::ssize(broker.log[entry.first]); };
  for (int steps = 0; failure.empty(); ++steps) {
    if (broker.committed.size() == broker.log.size() && std::ranges::all_of(broker.committed, is_at_end)) return;
    if (steps == 100'000) failure = "the tasks make no progress";
    step(*nodes_[below(nodes_.size())]);
  }
}

void World::check_position(int32_t partition, int64_t offset) {
  for (int64_t& next = checked_[partition]; next < offset; ++next) {
    const std::optional<std::string>& value = broker.log[partition].at(next);
    if (!value || (value->starts_with("weed") && number_in(*value) % 2 == 1)) continue;
    if (!std::ranges::contains(written, *value) && !std::ranges::contains(broker.dead_letters, *value)) {
      violations.push_back(*value);
    }
  }
}

}  // namespace graft::test
