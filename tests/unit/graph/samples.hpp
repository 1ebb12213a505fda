// Random changes over so few names and values that they keep meeting, and plans carried out on the in-memory graph.
#pragma once

#include <functional>
#include <optional>

#include "connectors/graph/lanes.hpp"
#include "connectors/graph/memory_graph.hpp"

namespace graft::graph::test {

// Gives a number below its argument. Zero makes the plainest choice.
using Dice = std::function<uint32_t(uint32_t)>;

struct Sample {
  std::unique_ptr<ArenaStorage> memory = std::make_unique<ArenaStorage>();
  Target target;
  std::vector<Change> setup;  // none is refused
  std::vector<Item> items;    // one change each
};

// Each sample uses only some of the vocabulary, since one odd change can make the planner keep everything in order.
Sample random_sample(const Dice& dice, uint32_t max_changes);

struct Outcome {
  std::vector<std::string> graph;  // empty if refused
  size_t unmatched = 0;
  bool is_refused = false;

  bool operator==(const Outcome&) const = default;
};

// Nothing if a change had a choice of matches, so that more than one outcome is right.
std::optional<Outcome> one_by_one(const Sample& sample);

// As a sink does it: plans again whenever a statement finds labels together that the plan took to be apart.
// `split` gives the lists of items that are planned apart, in the order in which they are written.
Outcome planned(const Sample& sample, const std::function<std::vector<ItemList>(const Steps&)>& split);

std::string describe(const Sample& sample);
std::string describe(const Change& change);

}  // namespace graft::graph::test
