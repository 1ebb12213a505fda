#include <rapidcheck.h>

#include <catch2/catch_test_macros.hpp>
#include <random>
#include <sstream>

#include "samples.hpp"

namespace graft::graph::test {
namespace {

using Split = std::function<std::vector<ItemList>(const Steps&)>;

void check_law(const std::function<void(const Sample&, const Outcome&)>& law) {
  rc::detail::TestParams params;
  params.seed = 1;
  params.maxSuccess = 3000;
  const auto result = rc::detail::checkTestable(
      [&] {
        const auto seed = *rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint32_t>()));
        std::mt19937 random(seed);
        Sample sample = random_sample([&](uint32_t below) { return static_cast<uint32_t>(random() % below); }, 24);
        // These choices shrink, so a failure is shown with only the changes that it needs.
        const auto is_dropped = [](const Item&) {
          return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 16)) == 0;
        };
        std::erase_if(sample.items, is_dropped);
        const auto expected = one_by_one(sample);
        RC_PRE(expected.has_value());
        law(sample, *expected);
      },
      rc::detail::TestMetadata(), params);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  INFO(message.str());
  CHECK(result.is<rc::detail::SuccessResult>());
}

void assert_law(const Sample& sample, const Split& split, const Outcome& expected) {
  const Outcome got = planned(sample, split);
  if (got != expected) RC_LOG() << describe(sample);
  RC_ASSERT(got.is_refused == expected.is_refused);
  RC_ASSERT(got.graph == expected.graph);
  RC_ASSERT(got.unmatched == expected.unmatched);
}

// Returns how many samples could be split.
size_t check_lanes(const std::function<std::optional<Lanes>(const Steps&)>& lanes_of) {
  size_t splits = 0;
  check_law([&](const Sample& sample, const Outcome& expected) {
    if (!lanes_of(Steps(sample.items, sample.target))) return;
    ++splits;
    for (const size_t first : {0, 1}) {
      const Split split = [&](const Steps& steps) -> std::vector<ItemList> {
        const auto found = lanes_of(steps);
        if (!found) return {all_items(steps)};
        return {found->lanes[first], found->lanes[1 - first], found->rest};
      };
      assert_law(sample, split, expected);
    }
  });
  return splits;
}

TEST_CASE("a plan gives the graph, the refusal and the unmatched count of the changes one by one") {
  check_law([](const Sample& sample, const Outcome& expected) {
    assert_law(sample, [](const Steps& steps) { return std::vector<ItemList>{all_items(steps)}; }, expected);
  });
}

TEST_CASE("lanes of partitions give the same in either order") {
  CHECK(check_lanes([](const Steps& steps) { return lanes_of_partitions(steps, 1); }) > 100);
}

TEST_CASE("lanes of records give the same in either order") {
  CHECK(check_lanes([](const Steps& steps) { return lanes_of_records(steps, all_items(steps), 1); }) > 100);
}

}  // namespace
}  // namespace graft::graph::test
