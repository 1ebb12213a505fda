#include "connectors/graph/lanes.hpp"

#include <numeric>

#include "connectors/graph/values.hpp"

namespace graft::graph {
namespace {

// Whether steps can only meet in a slot that they share.
bool meet_only_in_slots(const Steps& steps) {
  if (!steps.layout().slots_tell_nodes_apart) return false;
  const auto moves_far = [](const Step& step) { return step.moves && !step.form->when_moving.empty(); };
  if (std::ranges::any_of(steps.all(), moves_far)) return false;
  AccessTimes<uint32_t> times(steps.layout().area_count, 0);
  for (const Form& form : steps.forms()) {
    for (const Access& access : form.footprint.accesses) {
      times.note(access, 1);
      if (times.latest_conflict(access) != 0) return false;
    }
  }
  return true;
}

// The target locks the far ends of what it deletes or changes.
bool reaches_unnamed_nodes(const Step& step) {
  const Form& form = *step.form;
  if (form.shape.entity == GRAFT_NODE) return form.shape.has(GRAFT_DETACH);
  return form.ends[0] == nullptr || form.ends[1] == nullptr;
}

// `visit(slot, merge)` also gets the step if all that it does there is to make sure that the node exists.
void for_each_slot(const Steps& steps, const Step& step, auto&& visit) {
  if (step.slot != no_slot) visit(step.slot, step.form->is_bare_merge() ? &step : nullptr);
  for (const Mention& mention : steps.mentions(step)) {
    if (mention.slot != no_slot && !mention.was_merged) visit(mention.slot, static_cast<const Step*>(nullptr));
  }
}

std::optional<Lanes> if_worthwhile(Lanes split, size_t least) {
  const auto [smaller, larger] = std::minmax({split.lanes[0].size(), split.lanes[1].size()});
  if (smaller < least || smaller * 8 < larger) return {};
  return split;
}

// Deals records to the lane that already has their nodes. One that needs both lanes is left for later, and so is
// whatever has to follow it.
class Dealer {
 public:
  explicit Dealer(const Steps& steps) : steps_(steps), slots_(steps.slot_count()) {}

  void deal(std::span<const uint32_t> record) {
    uint8_t lanes = 0;
    for_each_step(record, [&](const Step& step) {
      if (reaches_unnamed_nodes(step)) lanes = both;
      for_each_slot(steps_, step, [&](uint32_t slot, const Step* merge) {
        lanes |= may_overtake(slots_[slot], merge) ? slots_[slot].lane : both;
      });
    });
    if (lanes == 0) lanes = split_.lanes[0].size() <= split_.lanes[1].size() ? 1 : 2;
    ItemList& list = lanes == both ? split_.rest : split_.lanes[lanes - 1];
    list.insert(list.end(), record.begin(), record.end());
    for_each_step(record, [&](const Step& step) {
      for_each_slot(steps_, step, [&](uint32_t index, const Step* merge) {
        Slot& slot = slots_[index];
        if (lanes != both) {
          slot.lane = lanes;
        } else {
          slot.waiting_merge = may_overtake(slot, merge) ? merge : nullptr;
          slot.is_awaited = true;
        }
      });
    });
  }

  Lanes result() && { return std::move(split_); }

 private:
  static constexpr uint8_t both = 3;

  struct Slot {
    const Step* waiting_merge = nullptr;  // if all that waits here is this same merge
    bool is_awaited = false;
    uint8_t lane = 0;  // as a bit
  };

  static bool may_overtake(const Slot& slot, const Step* merge) {
    return !slot.is_awaited ||
           (merge != nullptr && slot.waiting_merge != nullptr && merge->form == slot.waiting_merge->form &&
            have_same_keys(*merge, *slot.waiting_merge, identical));
  }

  void for_each_step(std::span<const uint32_t> record, auto&& visit) const {
    for (const uint32_t item : record) std::ranges::for_each(steps_.of_item(item), visit);
  }

  const Steps& steps_;
  std::vector<Slot> slots_;
  Lanes split_;
};

}  // namespace

std::optional<Lanes> lanes_of_partitions(const Steps& steps, size_t least) {
  const auto items = steps.items();
  if (items.size() < 2 * least || !meet_only_in_slots(steps)) return {};
  const size_t span_count = std::ranges::max(items, {}, &Item::span).span + 1;
  if (span_count < 2 || std::ranges::any_of(steps.all(), reaches_unnamed_nodes)) return {};

  DisjointSets joined(span_count);
  std::vector<uint32_t> owners(steps.slot_count(), no_slot);
  for (const Step& step : steps.all()) {
    for_each_slot(steps, step, [&](uint32_t slot, const Step*) {
      if (owners[slot] != no_slot) joined.join(owners[slot], items[step.item].span);
      owners[slot] = items[step.item].span;
    });
  }
  std::vector<size_t> sizes(span_count);
  for (const Item& item : items) ++sizes[joined.root(item.span)];
  std::vector<uint32_t> largest_first(span_count);
  std::iota(largest_first.begin(), largest_first.end(), 0);
  std::ranges::stable_sort(largest_first, std::greater(), [&](uint32_t span) { return sizes[span]; });
  std::vector<uint8_t> lane_of(span_count);
  std::array<size_t, 2> loads{};
  for (const uint32_t span : largest_first) {
    lane_of[span] = loads[0] <= loads[1] ? 0 : 1;
    loads[lane_of[span]] += sizes[span];
  }
  Lanes split;
  for (uint32_t item = 0; item < items.size(); ++item)
    split.lanes[lane_of[joined.root(items[item].span)]].push_back(item);
  return if_worthwhile(std::move(split), least);
}

std::optional<Lanes> lanes_of_records(const Steps& steps, const ItemList& items, size_t least) {
  // After a failure the batch is written again, and a constraint could then refuse a record for a later one's value.
  const auto may_be_refused = [](const Form& form) { return form.is_constrained; };
  if (items.size() < 2 * least || std::ranges::any_of(steps.forms(), may_be_refused) || !meet_only_in_slots(steps)) {
    return {};
  }
  const auto all = steps.items();
  Dealer dealer(steps);
  for (size_t first = 0, end = 0; first < items.size(); first = end) {
    while (end < items.size() && of_one_record(all[items[first]], all[items[end]])) ++end;
    dealer.deal(std::span(items).subspan(first, end - first));
  }
  return if_worthwhile(std::move(dealer).result(), least);
}

}  // namespace graft::graph
