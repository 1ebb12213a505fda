// A batch as the planner sees it: each change with its form and the slots that it touches.
#pragma once

#include "connectors/graph/footprints.hpp"
#include "graft/outputs.hpp"

namespace graft::graph {

// A node that a step names: one of its ends, or one that it spares.
struct Mention {
  const Form* form;
  const Value* const* keys;
  uint32_t slot;
  bool was_merged;  // by a step of the same change
};

// A change, or the merge of one of its ends.
struct Step {
  const Form* form;
  const Change* change;
  const Value* const* keys;  // as in a Row
  uint32_t item;
  uint32_t slot;
  uint32_t first_mention;
  uint32_t mention_count : 31;
  uint32_t moves : 1;  // its identity may no longer match what it changed

  const Value& value(uint32_t source) const {
    const size_t key_count = form->shape.identity.keys.size();
    return source < key_count ? *keys[form->shape.end_key_count() + source]
                              : change->properties[source - key_count].value;
  }
};

class Steps {
 public:
  // The changes must have passed check_change. They and the target have to outlive this.
  Steps(std::span<const Item> items, const Target& target);

  std::span<const Item> items() const { return items_; }
  const Target& target() const { return target_; }
  const std::deque<Form>& forms() const { return forms_.all(); }
  const Families& families() const { return families_; }
  const Layout& layout() const { return layout_; }
  size_t slot_count() const { return slot_count_; }

  std::span<const Step> all() const { return steps_; }
  std::span<const Step> of_item(uint32_t item) const {
    return all().subspan(first_steps_[item], first_steps_[item + 1] - first_steps_[item]);
  }
  std::span<const Mention> mentions(const Step& step) const {
    return std::span(mentions_).subspan(step.first_mention, step.mention_count);
  }

  // Calls `on_area(access)` and `on_slot(slot, mode)` for all that the step touches.
  void for_each_access(const Step& step, const Footprint& own, auto&& on_area, auto&& on_slot) const {
    const auto visit = [&](const Footprint& footprint, uint32_t slot) {
      for (const Access& access : footprint.accesses) on_area(access);
      on_slot(slot, footprint.mode);
    };
    visit(own, step.slot);
    for (const Mention& mention : mentions(step)) visit(mention.form->footprint, mention.slot);
    if (step.moves) std::ranges::for_each(step.form->when_moving, on_area);
  }

 private:
  void add(const Change& change, uint32_t item);
  void read_keys(const Identity& identity, const Form& form, const Value** keys);
  void assign_slots();

  std::span<const Item> items_;
  const Target& target_;
  ArenaStorage memory_;
  Forms forms_;
  Families families_;
  Layout layout_;
  std::vector<Step> steps_;
  std::vector<Mention> mentions_;
  std::vector<uint32_t> first_steps_;
  size_t slot_count_ = 0;
};

constexpr bool of_one_record(const Item& one, const Item& other) {
  return one.span == other.span && one.offset == other.offset;
}

// Whether the steps, whose forms have the same selectors, have the same values in them.
bool have_same_keys(const Step& one, const Step& other, bool (*same)(const Value&, const Value&));

}  // namespace graft::graph
