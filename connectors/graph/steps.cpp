#include "connectors/graph/steps.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include "connectors/graph/name_sets.hpp"
#include "connectors/graph/validity.hpp"
#include "connectors/graph/values.hpp"

namespace graft::graph {
namespace {

// Whether a node made for `made` would match `sought`. Both are by keys.
bool would_match(const Identity& made, const Identity& sought) {
  const auto has_label = [&](Text label) {
    return std::ranges::any_of(labels(made), [&](Text other) { return view(other) == view(label); });
  };
  return std::ranges::all_of(labels(sought), has_label) && std::ranges::all_of(keys(sought), [&](const Member& key) {
           const Value* value = find(keys(made), view(key.name));
           return value != nullptr && same_key(*value, *find(keys(sought), view(key.name)));
         });
}

// Which ends can be merged as nodes first, and then only matched. To is merged only if from is found, and a new node
// for to must not turn up as another from.
std::array<bool, 2> ends_to_merge_first(const End& from, const End& to) {
  if (from.mode != GRAFT_END_MERGE) return {false, false};
  if (to.mode != GRAFT_END_MERGE || from.node.by != to.node.by) return {true, false};
  return {true, from.node.by != GRAFT_BY_KEYS || !would_match(to.node, from.node) || would_match(from.node, to.node)};
}

uint8_t operation_of(uint32_t end_mode) {
  if (end_mode == GRAFT_END_MATCH) return GRAFT_UPDATE;
  return end_mode == GRAFT_END_MERGE ? GRAFT_MERGE : GRAFT_CREATE;
}

bool changes_own_identity(const Step& step) {
  const Shape& shape = step.form->shape;
  return std::ranges::any_of(step.form->rewritten_keys,
                             [&](auto key) { return !same_key(step.value(key.first), step.value(key.second)); }) ||
         std::ranges::any_of(shape.removed_labels,
                             [&](std::string_view label) { return contains(shape.identity.labels, label); });
}

}  // namespace

Steps::Steps(std::span<const Item> items, const Target& target) : items_(items), target_(target), forms_(target) {
  size_t step_count = 0;
  size_t end_count = 0;
  for (const Item& item : items) {
    for (const Change& change : changes(item)) {
      step_count += 1 + std::ranges::count(ends(change), uint32_t{GRAFT_END_MERGE}, &End::mode);
      end_count += ends(change).size();
    }
  }
  steps_.reserve(step_count);
  mentions_.reserve(end_count);
  first_steps_.reserve(items.size() + 1);
  for (uint32_t item = 0; item < items.size(); ++item) {
    first_steps_.push_back(static_cast<uint32_t>(steps_.size()));
    for (const Change& change : changes(items[item])) add(change, item);
  }
  first_steps_.push_back(static_cast<uint32_t>(steps_.size()));
  // A wrong guess can get a plan refused before it is found out, and the refusal of one record is final.
  const bool is_one_record = items.empty() || of_one_record(items.front(), items.back());
  families_ = Families(forms_.all(), target, !is_one_record);
  layout_ = assign_footprints(forms_.all(), families_, target);
  assign_slots();
}

void Steps::add(const Change& change, uint32_t item) {
  std::array<const Form*, 2> end_forms{};
  std::array<bool, 2> merge_first{};
  if (change.entity == GRAFT_RELATIONSHIP) merge_first = ends_to_merge_first(change.ends[0], change.ends[1]);
  for (size_t side = 0; side < ends(change).size(); ++side) {
    const End& end = change.ends[side];
    if (end.mode == GRAFT_END_ANY) continue;
    end_forms[side] =
        &forms_.of(node_change(operation_of(merge_first[side] ? uint32_t{GRAFT_END_MATCH} : end.mode), end.node));
  }
  const Form& form = forms_.of(change, end_forms);
  const Value** keys = memory_.arena().allocate<const Value*>(form.shape.key_count()).data();
  Step step{.form = &form, .change = &change, .keys = keys, .item = item};
  step.first_mention = static_cast<uint32_t>(mentions_.size());

  for (size_t side = 0; side < 2; ++side) {
    if (end_forms[side] == nullptr) continue;
    const Identity& node = change.ends[side].node;
    read_keys(node, *end_forms[side], keys);
    mentions_.push_back({end_forms[side], keys, no_slot, merge_first[side]});
    if (merge_first[side]) {
      steps_.push_back(
          {.form = &forms_.of(node_change(GRAFT_MERGE, node)), .change = &change, .keys = keys, .item = item});
    }
    keys += end_forms[side]->shape.key_count();
  }
  read_keys(change.identity, form, keys);
  for (const Identity& node : form.shape.spares ? spared(change) : std::span<const Identity>()) {
    const Form& spared_form = forms_.of(node_change(GRAFT_UPDATE, node));
    keys = memory_.arena().allocate<const Value*>(spared_form.shape.key_count()).data();
    read_keys(node, spared_form, keys);
    mentions_.push_back({&spared_form, keys, no_slot, false});
  }
  step.mention_count = mentions_.size() - step.first_mention;
  step.moves = changes_own_identity(step);
  steps_.push_back(step);
}

void Steps::read_keys(const Identity& identity, const Form& form, const Value** keys) {
  if (identity.by != GRAFT_BY_KEYS) *keys = memory_.arena().make(id_value(identity));
  for (const uint32_t given : form.key_order) *keys++ = &identity.keys[given].value;
}

// Slots are known by their hashes alone: two that collide are only kept in order without need.
void Steps::assign_slots() {
  boost::unordered_flat_map<uint64_t, uint32_t> slots;
  slots.reserve(steps_.size());
  const auto slot_of = [&](const Step& step) {
    const Form& form = *step.form;
    if (form.group == no_slot) return no_slot;
    uint64_t hash = form.group;
    for (const uint32_t source : form.slot_sources) hash = mix(hash, key_hash(step.value(source)));
    const Mention* end = mentions(step).data();
    for (size_t side = 0; side < 2; ++side) {
      if (form.slot_ends[side]) hash = mix(hash, end->slot);
      if (form.ends[side] != nullptr) ++end;
    }
    return slots.try_emplace(hash, static_cast<uint32_t>(slots.size())).first->second;
  };
  for (Step& step : steps_) {
    for (Mention& mention : std::span(mentions_).subspan(step.first_mention, step.mention_count)) {
      mention.slot = slot_of({.form = mention.form, .keys = mention.keys});
    }
    step.slot = slot_of(step);
  }
  slot_count_ = slots.size();
}

bool have_same_keys(const Step& one, const Step& other, bool (*same)(const Value&, const Value&)) {
  for (size_t key = 0; key < one.form->shape.key_count(); ++key) {
    if (!same(*one.keys[key], *other.keys[key])) return false;
  }
  return true;
}

}  // namespace graft::graph
