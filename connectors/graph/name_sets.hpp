// Set operations on sorted names.
#pragma once

#include <algorithm>
#include <iterator>

#include "connectors/graph/plan.hpp"

namespace graft::graph {

template <class Names>
NameSet name_set(const Names& names) {
  NameSet set;
  for (const auto& name : names) {
    if constexpr (std::is_same_v<decltype(name), const Text&>) {
      set.push_back(view(name));
    } else {
      set.emplace_back(name);
    }
  }
  std::ranges::sort(set);
  set.erase(std::ranges::unique(set).begin(), set.end());
  return set;
}

inline bool contains(const NameSet& set, std::string_view name) { return std::ranges::binary_search(set, name); }
inline bool includes(const NameSet& set, const NameSet& part) { return std::ranges::includes(set, part); }

inline size_t index_in(const NameSet& set, std::string_view name) {
  return std::ranges::lower_bound(set, name) - set.begin();
}

inline NameSet joined(const NameSet& left, const NameSet& right) {
  NameSet set;
  std::ranges::set_union(left, right, std::back_inserter(set));
  return set;
}

inline NameSet without(const NameSet& left, const NameSet& right) {
  NameSet set;
  std::ranges::set_difference(left, right, std::back_inserter(set));
  return set;
}

}  // namespace graft::graph
