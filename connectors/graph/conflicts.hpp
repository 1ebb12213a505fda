// The rule for which changes must keep their order.
//
// A change accesses *slots*, each of which stands for the elements that have one value of one key, and *areas*, which
// stand for many slots. Within an area a change belongs to a party. Changes of one party are told apart by their slots;
// changes of different parties may meet anywhere in the area.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace graft::graph {

// Two edits conflict, and an alter conflicts with every mode.
enum class Mode : uint8_t {
  look,  // depends on which elements match
  edit,  // also writes to them
  alter  // changes which elements match
};

inline constexpr uint32_t no_slot = UINT32_MAX;
inline constexpr uint32_t no_party = UINT32_MAX;  // differs even from itself

struct Access {
  uint32_t area;
  uint32_t party;
  Mode mode;
};

// Remembers the latest time of each kind of access. Times start at 1, and need not be noted in order.
template <class Time>
class AccessTimes {
 public:
  AccessTimes(size_t area_count, size_t slot_count) : areas_(area_count), slots_(slot_count) {}

  Time latest_conflict(const Access& access) const {
    return latest_over_modes(access.mode, [&](size_t mode) {
      const Latest& latest = areas_[access.area][mode];
      return latest.party == access.party && access.party != no_party ? latest.of_other_parties : latest.time;
    });
  }

  Time latest_conflict(uint32_t slot, Mode mode) const {
    if (slot == no_slot) return 0;
    return latest_over_modes(mode, [&](size_t other) { return slots_[slot][other]; });
  }

  void note(const Access& access, Time time) {
    Latest& latest = areas_[access.area][static_cast<size_t>(access.mode)];
    if (latest.party != access.party) {
      latest.of_other_parties = std::max(latest.of_other_parties, std::min(latest.time, time));
      if (time > latest.time) latest.party = access.party;
    }
    latest.time = std::max(latest.time, time);
  }

  void note(uint32_t slot, Mode mode, Time time) {
    if (slot == no_slot) return;
    Time& latest = slots_[slot][static_cast<size_t>(mode)];
    latest = std::max(latest, time);
  }

 private:
  struct Latest {
    Time time = 0;
    Time of_other_parties = 0;
    uint32_t party = no_party;
  };

  static Time latest_over_modes(Mode mode, auto time_of) {
    Time time = time_of(2);
    if (mode != Mode::look) time = std::max(time, time_of(1));
    if (mode == Mode::alter) time = std::max(time, time_of(0));
    return time;
  }

  std::vector<std::array<Latest, 3>> areas_;
  std::vector<std::array<Time, 3>> slots_;
};

}  // namespace graft::graph
