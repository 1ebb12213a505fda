#include "core/pipeline/merger.hpp"

#include <tuple>

namespace graft::core {
namespace {

constexpr size_t parcel_bytes = size_t{128} * 1024;
constexpr Millis long_wait(5000);

bool says_nothing(const graft_order& order) {
  return order.transaction == 0 && order.position == 0 && order.sequence == 0;
}

bool are_in_sequence(const graft_order& left, const graft_order& right) {
  return left.sequence > 0 && right.sequence > 0 && left.stream == right.stream;
}

bool precedes(const graft_order& left, const graft_order& right) {
  if (are_in_sequence(left, right)) return left.sequence < right.sequence;
  return std::tie(left.transaction, left.position) < std::tie(right.transaction, right.position);
}

}  // namespace

Merger::Merger(const TaskContext& context) : context_(context), plan_(std::get<SinkPlan>(context.plan.flow)) {}

void Merger::reset(std::span<const Partition> partitions) {
  lanes_.clear();
  for (uint32_t index = 0; index < partitions.size(); ++index) {
    const Partition& partition = partitions[index];
    if (partition.is_ordered)
      lanes_.push_back({index, describe(partition.id), partition.mark, {std::make_shared<SinkBatch>()}});
  }
  lane_of_.assign(partitions.size(), nullptr);
  for (Lane& lane : lanes_) lane_of_[lane.partition] = &lane;
  held_ = 0;
  last_ = {};
  context_.monitor.set_waiting(Waiter::order, "");
}

SinkBatch* Merger::parcel(uint32_t partition) {
  return lane_of_[partition] != nullptr ? lane_of_[partition]->parcels.back().get() : nullptr;
}

void Merger::rank_next(uint32_t partition, const graft_order& order, Millis arrival) {
  lane_of_[partition]->ranks.push_back({order, arrival});
  ++held_;
}

bool Merger::is_ahead(uint32_t partition, bool is_fetching) const {
  if (lane_of_.empty() || lane_of_[partition] == nullptr) return false;
  const size_t most = std::max(2 * parcel_bytes, merge_budget(context_.plan.memory_budget) / lanes_.size());
  const Lane& lane = *lane_of_[partition];
  size_t bytes = 0;
  for (const auto& parcel : lane.parcels) bytes += parcel->bytes();
  return !lane.ranks.empty() && bytes > (is_fetching ? most : most / 2);
}

void Merger::release(SinkBatch& batch, const std::function<bool()>& has_room,
                     const std::function<bool(uint32_t)>& is_read_to_end) {
  if (held_ == 0) return;
  const Millis now = context_.clock.now();
  for (Lane& lane : lanes_) lane.is_read_to_end.reset();
  const size_t before = held_;
  while (has_room()) {
    Lane* lane = choose(now, is_read_to_end);
    if (lane == nullptr) break;
    move_head(*lane, batch);
  }
  if (held_ < before) {
    released_at_ = now;
    context_.monitor.set_waiting(Waiter::order, "");
  }
  for (Lane& lane : lanes_) {
    if (lane.parcels.back()->bytes() >= parcel_bytes) lane.parcels.push_back(std::make_shared<SinkBatch>());
    drop_spent_parcels(lane);
  }
}

bool Merger::is_repeat(const Lane& lane) {
  const graft_order& order = lane.ranks.front().order;
  return order.sequence > 0 && order.stream == lane.mark.stream && order.sequence <= lane.mark.sequence;
}

// No record of any partition can come before it.
bool Merger::is_due_at_once(const Lane& lane) const {
  const graft_order& order = lane.ranks.front().order;
  return !plan_.merges_partitions || says_nothing(order) || is_repeat(lane) ||
         (are_in_sequence(order, last_) && order.sequence - 1 == last_.sequence);
}

Merger::Lane* Merger::choose(Millis now, const std::function<bool(uint32_t)>& is_read_to_end) {
  Lane* first = nullptr;
  bool has_empty_lane = false;
  for (Lane& lane : lanes_) {
    if (lane.ranks.empty()) {
      has_empty_lane = true;
    } else if (is_due_at_once(lane)) {
      return &lane;
    } else if (first == nullptr || precedes(lane.ranks.front().order, first->ranks.front().order)) {
      first = &lane;
    }
  }
  if (first == nullptr || !has_empty_lane) return first;

  // An earlier record may be on its way to a partition that looks empty.
  const Millis waited = now - first->ranks.front().arrival;
  if (waited < plan_.merge_wait) return nullptr;
  for (Lane& lane : lanes_) {
    if (!lane.ranks.empty()) continue;
    if (!lane.is_read_to_end) lane.is_read_to_end = is_read_to_end(lane.partition);
    if (*lane.is_read_to_end) continue;
    if (now - released_at_ > long_wait && waited > long_wait) {
      context_.monitor.set_waiting(Waiter::order,
                                   lane.place + " has unread or uncommitted records, which may come first");
    }
    return nullptr;
  }
  return first;
}

void Merger::move_head(Lane& lane, SinkBatch& batch) {
  drop_spent_parcels(lane);
  const std::shared_ptr<SinkBatch>& parcel = lane.parcels.front();
  Entry& entry = batch.entries.emplace_back(std::move(parcel->entries[lane.next++]));
  const graft_order order = lane.ranks.front().order;
  if (is_repeat(lane)) {
    entry.item_count = 0;
    context_.monitor.count("repeats_dropped");
  } else if (!says_nothing(order)) {
    if (order.sequence > 0) entry.mark = lane.mark = {order.stream, order.sequence};
    if (plan_.merges_partitions && lanes_.size() > 1 && precedes(order, last_)) {
      context_.monitor.count("late_events");
      context_.monitor.notice("late",
                              "Some events came after later ones had been applied; see the counter late_events");
    } else {
      last_ = order;
    }
  }
  lane.ranks.pop_front();
  --held_;

  const auto items = std::span(parcel->items).subspan(entry.first_item, entry.item_count);
  entry.first_item = batch.items.size();
  batch.items.insert(batch.items.end(), items.begin(), items.end());
  batch.borrow(parcel);
}

void Merger::drop_spent_parcels(Lane& lane) {
  while (lane.parcels.size() > 1 && lane.next == lane.parcels.front()->entries.size()) {
    lane.parcels.pop_front();
    lane.next = 0;
  }
}

}  // namespace graft::core
