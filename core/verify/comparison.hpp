// Walks the sorted elements that should be in the target beside those that are.
#pragma once

#include <array>
#include <functional>

#include "core/verify/element.hpp"
#include "core/verify/sorter.hpp"

namespace graft::core {

enum class Drift : uint8_t { missing, extra, different, refused };

struct Difference {
  Aspect aspect;
  std::string name;
  std::optional<std::string> expected;
  std::optional<std::string> found;
};

struct Finding {
  Drift drift;
  const Element& element;
  std::vector<Difference> differences;
};

struct Totals {
  std::array<int64_t, 3> expected{};  // by entity
  std::array<int64_t, 3> found{};
  std::array<int64_t, 4> drifts{};
  int64_t unconsumed = 0;  // records for topics that the sink does not read

  int64_t drifted() const { return drifts[0] + drifts[1] + drifts[2] + drifts[3]; }
};

// Expected rows about one element add up. Of found rows about one element, all but the first are extra. A found
// relationship that has lost its id stands for one missing relationship with the same facts.
Totals compare(Sorter& expected, Sorter& found, const std::function<void(const Finding&)>& report,
               const std::function<void(int64_t compared)>& progress);

}  // namespace graft::core
