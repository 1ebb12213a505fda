// Which labels may be on one node.
//
// Only labels that a batch matches on, or that a constraint names, are *watched*. Two of them are of one *family* if a
// change or the target shows them together. The planner takes nodes of different families to be different nodes, and
// the sink checks that while it writes.
#pragma once

#include <unordered_map>

#include "connectors/graph/forms.hpp"

namespace graft::graph {

class DisjointSets {
 public:
  explicit DisjointSets(size_t count = 0) {
    while (parents_.size() < count) add();
  }

  uint32_t add() { return parents_.emplace_back(static_cast<uint32_t>(parents_.size())); }
  void join(uint32_t one, uint32_t other) { parents_[root(one)] = root(other); }

  uint32_t root(uint32_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

 private:
  std::vector<uint32_t> parents_;
};

class Families {
 public:
  // Of selectors without a label, which may name a node of any family.
  static constexpr uint32_t wild = 0;

  Families() = default;
  // Unless it `may_guess`, all labels are of one family.
  Families(const std::deque<Form>& forms, const Target& target, bool may_guess);

  uint32_t of(std::string_view watched_label) const { return families_.at(watched_label); }
  uint32_t of(const Selector& node) const { return node.labels.empty() ? wild : of(node.labels[0]); }
  bool is_watched(std::string_view label) const { return families_.contains(label); }

  // How many watched labels a node of this family can have.
  size_t label_count(uint32_t family) const { return family == wild ? families_.size() : sizes_[family]; }
  bool are_several() const { return are_several_; }

  // Whether the watched ones among these labels are of one family.
  bool allow(const Names& labels) const;

 private:
  std::unordered_map<std::string_view, uint32_t> families_;
  std::vector<size_t> sizes_;
  bool are_several_ = false;
};

}  // namespace graft::graph
