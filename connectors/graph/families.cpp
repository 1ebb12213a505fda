#include "connectors/graph/families.hpp"

#include <ranges>

#include "connectors/graph/name_sets.hpp"

namespace graft::graph {

Families::Families(const std::deque<Form>& forms, const Target& target, bool may_guess) {
  DisjointSets sets(wild + 1);
  const auto watch = [&](std::string_view label) {
    if (!is_watched(label)) families_[label] = sets.add();
  };
  const auto relate = [&](const auto& labels) {
    uint32_t previous = wild;
    for (const std::string_view label : labels) {
      if (!is_watched(label)) continue;
      if (previous != wild) sets.join(of(label), previous);
      previous = of(label);
    }
  };
  for (const Form& form : forms) {
    if (form.shape.entity == GRAFT_NODE) std::ranges::for_each(form.shape.identity.labels, watch);
  }
  for (const Constraint& constraint : target.constraints) {
    if (constraint.entity == GRAFT_NODE) watch(constraint.label);
  }
  for (const Form& form : forms) {
    if (form.shape.entity == GRAFT_NODE) relate(joined(form.shape.identity.labels, form.shape.added_labels));
  }
  std::ranges::for_each(target.label_sets, relate);
  if (!may_guess) relate(std::views::keys(families_));

  sizes_.resize(families_.size() + 1);
  for (auto& [label, family] : families_) {
    family = sets.root(family);
    ++sizes_[family];
  }
  are_several_ = std::ranges::count_if(sizes_, [](size_t size) { return size > 0; }) > 1;
}

bool Families::allow(const Names& labels) const {
  uint32_t family = wild;
  for (const std::string& label : labels) {
    if (!is_watched(label)) continue;
    if (family != wild && family != of(label)) return false;
    family = of(label);
  }
  return true;
}

}  // namespace graft::graph
