#include "schedule.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include "connectors/graph/values.hpp"
#include "edits.hpp"

namespace graft::neptune {
namespace {

constexpr size_t element_weight = 3;
constexpr size_t rebuilding_weight = 100;
constexpr size_t bytes_per_weight = 4096;

bool is_rebuild(const Edit& edit, Rebuilding when) {
  const Change& change = edit.change;
  return change.operation == GRAFT_UPDATE && change.added_label_count > 0 &&
         rebuilds(when, change.removed_label_count > 0);
}

// Such an edit also writes to neighbours that it does not name.
bool reaches_far(const Edit& edit, Rebuilding when) {
  return is_rebuild(edit, when) || (edit.change.entity == GRAFT_NODE && edit.change.operation == GRAFT_DELETE);
}

// TinkerGraph cannot add an edge with an id that the same transaction has dropped.
bool needs_commit_first(const Edit& edit, Rebuilding when) {
  return when != Rebuilding::never && (is_rebuild(edit, when) || clears_id(edit.change));
}

size_t weight_of(const Value& value) {
  size_t weight = 1 + (value.kind == GRAFT_STRING ? value.size / bytes_per_weight : 0);
  for (const Value& item : items(value)) weight += weight_of(item);
  return weight;
}

size_t weight_of(const Load& record, Rebuilding when) {
  size_t weight = record.edits.empty() ? 1 : 0;
  for (const Edit& edit : record.edits) {
    weight += is_rebuild(edit, when) ? rebuilding_weight
                                     : element_weight + ends(edit.change).size() + edit.change.added_label_count;
    for (const Member& property : properties(edit.change)) weight += weight_of(property.value);
  }
  return weight;
}

// Two that collide are only kept in order without need.
std::vector<uint64_t> marks_of(const Load& record, Rebuilding when) {
  enum Kind : uint8_t { vertex = GRAFT_NODE, edge = GRAFT_RELATIONSHIP, queue, far };
  const std::hash<std::string_view> hash;
  std::vector<uint64_t> marks;
  marks.reserve(3 * record.edits.size() + 2);
  if (record.queue) marks.push_back(graph::mix(queue, *record.queue));
  for (const Edit& edit : record.edits) {
    marks.push_back(graph::mix(edit.change.entity, hash(id_of(edit.change.identity))));
    for (const End& end : ends(edit.change)) marks.push_back(graph::mix(vertex, hash(id_of(end.node))));
    if (reaches_far(edit, when)) marks.push_back(graph::mix(far, 0));
  }
  return marks;
}

// Parcels of one wave share no id. A record goes into the earliest wave that it can.
class Scheduler {
 public:
  Scheduler(const Abilities& store, bool in_lanes) : store_(store), in_lanes_(in_lanes) {}

  void add(const Load& record, uint32_t number) {
    const auto has_edit = [&](auto test) {
      return std::ranges::any_of(record.edits, [&](const Edit& edit) { return test(edit, store_.rebuilding); });
    };
    const size_t weight = weight_of(record, store_.rebuilding);
    const std::vector<uint64_t> marks = in_lanes_ ? marks_of(record, store_.rebuilding) : std::vector<uint64_t>{0};
    std::vector<Place> earlier;
    for (const uint64_t mark : marks) {
      if (const auto found = latest_.find(mark); found != latest_.end()) earlier.push_back(found->second);
    }
    const Place place = choose(earlier, weight, !has_edit(needs_commit_first));
    Draft& draft = at(place);
    draft.records.push_back(number);
    draft.weight += weight;
    draft.goes_alone = draft.goes_alone || has_edit(reaches_far);
    for (const Place& other : earlier) {
      if (other != place) draft.follows = std::max(draft.follows, std::optional(other));
    }
    for (const uint64_t mark : marks) latest_[mark] = place;
  }

  std::vector<Parcel> parcels() && {
    std::vector<Parcel> all;
    std::vector<size_t> wave_starts;
    size_t barrier = 0;
    for (std::vector<Draft>& wave : waves_) {
      wave_starts.push_back(all.size());
      for (Draft& draft : wave) {
        const size_t after = draft.follows ? wave_starts[draft.follows->wave] + draft.follows->index + 1 : 0;
        all.push_back({std::move(draft.records), draft.goes_alone ? all.size() : std::max(after, barrier)});
        if (draft.goes_alone) barrier = all.size();
      }
    }
    return all;
  }

 private:
  struct Place {
    size_t wave;
    size_t index;

    auto operator<=>(const Place&) const = default;
  };

  struct Draft {
    std::vector<uint32_t> records;
    size_t weight = 0;
    std::optional<Place> follows;
    bool goes_alone = false;
  };

  Draft& at(Place place) { return waves_[place.wave][place.index]; }

  Place choose(const std::vector<Place>& earlier, size_t weight, bool may_join) {
    const auto has_room = [&](const Draft& draft) { return draft.weight + weight <= store_.request_weight; };
    size_t wave = 0;
    if (!earlier.empty()) {
      const Place last = std::ranges::max(earlier);
      const auto is_rival = [&](Place other) { return other.wave == last.wave && other != last; };
      if (may_join && has_room(at(last)) && std::ranges::none_of(earlier, is_rival)) return last;
      wave = last.wave + 1;
    }
    if (wave == waves_.size()) waves_.emplace_back();
    if (waves_[wave].empty() || !has_room(waves_[wave].back())) waves_[wave].emplace_back();
    return {wave, waves_[wave].size() - 1};
  }

  Abilities store_;
  bool in_lanes_;
  std::vector<std::vector<Draft>> waves_;
  boost::unordered_flat_map<uint64_t, Place> latest_;
};

}  // namespace

std::vector<Parcel> schedule(std::span<const Load> records, const Abilities& store, bool in_lanes) {
  Scheduler scheduler(store, in_lanes);
  for (uint32_t number = 0; number < records.size(); ++number) scheduler.add(records[number], number);
  return std::move(scheduler).parcels();
}

}  // namespace graft::neptune
