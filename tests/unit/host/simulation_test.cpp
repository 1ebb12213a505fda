#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <latch>
#include <set>
#include <utility>

#include "core/cluster/task_runner.hpp"
#include "tests/unit/host/simulation/world.hpp"

namespace graft::test {
namespace {

using Values = std::vector<std::string>;

constexpr size_t partitions = 3;

// `prune` sees only odd numbers, so every way through a predicate is taken.
core::Config connector(uint32_t seed, const core::Config& more) {
  return core::overlaid({{"transforms", "prune"},
                         {"transforms.prune.type", "prune"},
                         {"transforms.prune.predicate", "odd"},
                         {"predicates", "odd"},
                         {"predicates.odd.type", "odd"},
                         {"errors.deadletterqueue.topic.name", "dead"},
                         {"batch.max.records", std::to_string(1 + (seed % 4 * 7))}},
                        more);
}

bool is_bad(const std::string& value) { return value.starts_with("garbled") || value.starts_with("rotten"); }

std::string random_value(World& world, int number) {
  const std::array words{"garbled", "rotten", "weed", "twin"};
  return (world.chance(0.2) ? words.at(world.below(words.size())) : "plant") + (" " + std::to_string(number));
}

// What a run without faults writes.
Values expected_of(const Values& values) {
  Values expected;
  for (const std::string& value : values) {
    const bool is_pruned = number_in(value) % 2 == 1;
    if (is_bad(value) || (is_pruned && value.starts_with("weed"))) continue;
    expected.insert(expected.end(), is_pruned && value.starts_with("twin") ? 2 : 1, value);
  }
  return expected;
}

Values of_partition(Values values, size_t partition) {
  std::erase_if(values, [&](const std::string& value) { return number_in(value) % partitions != partition; });
  return values;
}

std::set<std::string> bad_among(const Values& values) {
  std::set<std::string> bad(values.begin(), values.end());
  std::erase_if(bad, [](const std::string& value) { return !is_bad(value); });
  return bad;
}

void check_outcome(const World& world, const Values& produced) {
  CHECK(world.failure.empty());
  CHECK(world.violations == Values());
  CHECK(std::set(world.broker.dead_letters.begin(), world.broker.dead_letters.end()) == bad_among(produced));
}

}  // namespace

TEST_CASE("crashes, rebalances and lost replies leave each record once, in order") {
  const auto seed = GENERATE(Catch::Generators::range(0U, 120U));
  CAPTURE(seed);
  World world(seed, connector(seed, {{"errors.tolerance", "all"}}), partitions);
  Values produced;
  for (int number = 0; number < 150; ++number) {
    auto& log = world.broker.log[number % partitions];
    log.emplace_back(produced.emplace_back(random_value(world, number)));
    if (world.chance(0.1)) log.emplace_back();
    if (world.chance(0.1)) world.run_with_faults(60);
  }
  world.run_to_end();

  check_outcome(world, produced);
  for (size_t partition = 0; partition < partitions; ++partition) {
    CHECK(of_partition(world.written, partition) == expected_of(of_partition(produced, partition)));
  }
}

TEST_CASE("events spread over partitions and published twice are applied once, in source order") {
  const auto seed = GENERATE(Catch::Generators::range(0U, 80U));
  CAPTURE(seed);
  World world(seed, connector(seed, {{"errors.tolerance", "all"}, {"decoder", "numbered"}, {"decoder.label", "Plant"}}),
              partitions);
  Values produced;
  std::vector<size_t> places;
  for (int number = 1; number <= 150; ++number) {
    produced.push_back(random_value(world, number));
    places.push_back(world.below(partitions));
    const size_t repeats = world.chance(0.05) ? world.below(produced.size()) : 0;
    world.broker.log[places.back()].emplace_back(produced.back());
    for (size_t index = produced.size() - repeats; index < produced.size(); ++index) {
      world.broker.log[places[index]].emplace_back(produced[index]);
    }
    if (world.chance(0.1)) world.broker.log[places.back()].emplace_back();
    if (world.chance(0.1)) world.run_with_faults(60);
  }
  world.run_to_end();

  check_outcome(world, produced);
  CHECK(world.written == expected_of(produced));
}

TEST_CASE("without tolerance a task stops exactly at the bad record") {
  const auto seed = GENERATE(Catch::Generators::range(0U, 40U));
  CAPTURE(seed);
  World world(seed, connector(seed, {}), 1);
  const size_t bad_offset = world.below(60);
  Values produced;
  for (size_t offset = 0; offset < 60; ++offset) {
    const std::string word = offset != bad_offset ? "plant " : seed % 2 == 0 ? "rotten " : "garbled ";
    world.broker.log[0].emplace_back(produced.emplace_back(word + std::to_string(offset)));
  }
  world.run_to_end();

  CHECK(world.failure.contains("offset " + std::to_string(bad_offset) + " was refused"));
  CHECK(world.broker.dead_letters == Values{produced[bad_offset]});
  CHECK(std::cmp_equal(world.broker.committed.at(0).offset, bad_offset));
  produced.resize(bad_offset);
  CHECK(world.written == produced);
}

TEST_CASE("a task knows for how long a write has not returned") {
  using std::chrono::seconds;
  World world(1, {{"batch.max.records", "1"}}, 1);
  world.broker.log[0] = {"slow 40", "slow 2"};
  world.run_to_end();
  CHECK(world.stalls == std::vector<core::Millis>{seconds(40), seconds(2)});
  world.pass(seconds(100));
  CHECK(world.background_call_time() == seconds(0));
}

TEST_CASE("a write that hangs shows in the status") {
  struct Hanging final : core::Task {
    explicit Hanging(std::latch& stepped) : stepped(stepped) {}
    void step(std::stop_token stop) override {
      stepped.count_down();
      core::system_clock().sleep(std::chrono::hours(1), stop);
    }
    void set_paused(bool /*paused*/) override {}
    void close() override {}
    void wake() override {}
    core::Millis background_call_time() const override { return std::chrono::seconds(31); }
    std::latch& stepped;
  };
  std::latch stepped(1);
  const auto runner = std::make_shared<core::TaskRunner>(std::make_shared<core::ConnectorPlan>(), 0, false);
  runner->start([&](const auto&, const auto&) { return std::make_unique<Hanging>(stepped); }, {}, {});
  stepped.wait();
  CHECK(runner->status().report.waiting_for == "A plugin has not returned for over 30 s");
  runner->request_stop();
  REQUIRE(core::TaskRunner::await_end({runner}, std::chrono::minutes(1)));
  CHECK(runner->status().report.waiting_for.empty());
}

TEST_CASE("the simulation does crash its tasks") {
  World world(1, connector(1, {{"errors.tolerance", "all"}}), partitions);
  world.run_with_faults(5000);
  CHECK(world.crashes > 0);
}

}  // namespace graft::test
