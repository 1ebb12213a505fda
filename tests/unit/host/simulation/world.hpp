// Real sink tasks between a simulated broker and database, on one thread. A seed decides every fault and turn.
#pragma once

#include <graft/outputs.hpp>
#include <random>

#include "core/config/connector_plan.hpp"
#include "tests/unit/host/simulation/kafka.hpp"

namespace graft::test {

int64_t number_in(std::string_view value);

// A worker whose converters are all `text`.
core::Config text_converters();

class World final : public core::Clock {
 public:
  World(uint32_t seed, const core::Config& connector, size_t partitions);
  ~World() override;

  static World& current();

  // Random steps of random tasks, with faults, crashes, rebalances and pauses.
  void run_with_faults(int steps);
  // Without faults, until the group has committed the whole log or a task has failed.
  void run_to_end();
  core::Millis background_call_time() const;

  // For the simulated parts.
  bool chance(double probability) { return std::bernoulli_distribution(probability)(random_); }
  size_t below(size_t limit) { return std::uniform_int_distribution<size_t>(0, limit - 1)(random_); }
  bool fault(double probability) { return has_faults_ && chance(probability); }
  void maybe_crash();
  void let_others_run();
  void pass(core::Millis time) { now_ += time; }
  // In a plugin's call: lets time pass, and notes how long its task says that the call has taken.
  void stall(core::Millis time);
  // Notes a violation unless every record below is written, filtered out or among the dead letters.
  void check_position(int32_t partition, int64_t offset);

  core::Millis now() const override { return now_; }
  core::Millis since_1970() const override { return now_; }
  void sleep(core::Millis duration, std::stop_token stop) override;

  Broker broker;
  std::map<int32_t, Position> positions;
  std::vector<std::string> written;
  bool is_ordered = false;

  std::vector<std::string> violations;
  std::string failure;
  int crashes = 0;
  std::vector<core::Millis> stalls;

 private:
  struct Node;

  void add_node();
  void remove_node(Node& node);
  void step(Node& node);
  void disturb(Node& node);

  std::mt19937 random_;
  core::ConnectorPlan plan_;
  core::Millis now_{};
  bool has_faults_ = false;
  std::vector<std::unique_ptr<Node>> nodes_;
  int next_member_ = 0;
  Node* running_ = nullptr;
  std::map<int32_t, int64_t> checked_;
};

}  // namespace graft::test
