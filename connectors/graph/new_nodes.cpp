#include "connectors/graph/new_nodes.hpp"

#include "connectors/graph/pruning.hpp"
#include "connectors/graph/values.hpp"

namespace graft::graph {

bool NewNodes::pass(Statement& statement) {
  if (slots_.empty()) return false;
  const Shape& shape = *statement.shape;
  if (shape.entity == GRAFT_NODE) {
    // An older node may now answer to a new one's labels and keys.
    for (const Row& row : statement.rows) {
      if (row.step->slot != no_slot) slots_[row.step->slot] = {};
    }
    if (statement.moves) slots_.clear();
    return false;
  }
  const uint64_t types = bits_of(shape.identity);
  const auto finds_nothing = [&](const Row& row) {
    return is_bare(shape, row, 0, types) || is_bare(shape, row, 1, types);
  };
  if (!shape.may_create()) {
    if (shape.has(GRAFT_SWEEP_FROM)) return false;
    std::erase_if(statement.rows, [&](const Row& row) { return is_pruning(*row.change) && finds_nothing(row); });
    return false;
  }
  bool are_new = shape.operation == GRAFT_MERGE;
  for (const Row& row : statement.rows) {
    are_new = are_new && finds_nothing(row);
    for (size_t side = 0; side < 2; ++side) {
      if (Slot* slot = slot_at(row, side)) slot->types[side] |= types;
    }
  }
  return are_new;
}

void NewNodes::watch(const Statement& merge) {
  const auto is_relationship = [](const Form& form) { return form.shape.entity == GRAFT_RELATIONSHIP; };
  if (merge.is_ordered || merge.moves || !steps_.layout().slots_tell_nodes_apart ||
      std::ranges::none_of(steps_.forms(), is_relationship)) {
    return;
  }
  slots_.resize(steps_.slot_count());
  for (const Row& row : merge.rows) slots_[row.step->slot] = {&merge, &row};
}

// Types that share a bit only count as given without need.
uint64_t NewNodes::bits_of(const Selector& relationship) {
  if (relationship.labels.empty()) return UINT64_MAX;
  return uint64_t{1} << (type_numbers_.try_emplace(relationship.labels[0], type_numbers_.size()).first->second % 64);
}

NewNodes::Slot* NewNodes::slot_at(const Row& row, size_t side) {
  const auto& ends = row.step->form->ends;
  if (ends[side] == nullptr) return nullptr;
  const uint32_t slot = steps_.mentions(*row.step)[side == 1 && ends[0] != nullptr ? 1 : 0].slot;
  return slot != no_slot ? &slots_[slot] : nullptr;
}

// A slot is only a hash, so the keys are compared too.
bool NewNodes::is_bare(const Shape& shape, const Row& row, size_t side, uint64_t types) {
  const auto& [mode, node] = shape.ends[side];
  const Slot* slot = mode == GRAFT_END_MATCH ? slot_at(row, side) : nullptr;
  if (slot == nullptr || slot->merge == nullptr || (slot->types[side] & types) != 0) return false;
  const Value* const* keys = row.keys + shape.first_key_of(side);
  return created_[slot->merge] == slot->merge->rows.size() && node == slot->merge->shape->identity &&
         std::equal(keys, keys + node.keys.size(), slot->row->keys,
                    [](const Value* one, const Value* other) { return same_key(*one, *other); });
}

}  // namespace graft::graph
