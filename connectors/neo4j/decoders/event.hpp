// What a change event says, whichever format it came in.
#pragma once

#include "field.hpp"
#include "graft/change.hpp"

namespace graft::neo4j {

// The values of one constraint's properties. A relationship's has no label.
struct Key {
  std::span<const Text> labels;
  std::span<const Member> values;
};

struct EventState {
  std::span<const Text> labels;        // all of them
  std::span<const Member> properties;  // a null is the same as none
  std::span<const Key> keys;
};

struct EventEnd {
  std::string_view id;
  std::span<const Text> labels;
  std::span<const Key> keys;
};

struct Event {
  uint8_t entity = GRAFT_NODE;
  uint8_t operation = GRAFT_CREATE;  // or GRAFT_UPDATE or GRAFT_DELETE
  bool is_whole = true;              // false if an update's properties are only those that changed
  std::string_view id;
  EventState before;
  EventState after;
  std::span<const Text> type;  // this and the ends are a relationship's
  std::array<EventEnd, 2> ends;
};

inline constexpr std::array<std::string_view, 2> end_names{"start", "end"};

enum class SwappedCoordinates : uint8_t { detect, always, never };

struct EventOptions {
  bool needs_keys;
  bool types_streams_text;
  SwappedCoordinates swapped_coordinates;
};

Event read_streams_event(const Field& message, const EventOptions& options, Arena arena);

// The delete that the key of a compacted topic's tombstone stands for.
Change read_streams_tombstone(const Field& key, const EventOptions& options, Arena arena);

// Of Neo4j 5 change data capture: a whole event, or only its `event` member.
Event read_capture_event(const Field& message, const EventOptions& options, Arena arena);

inline uint8_t event_operation(size_t create_update_or_delete) {
  constexpr std::array<uint8_t, 3> operations{GRAFT_CREATE, GRAFT_UPDATE, GRAFT_DELETE};
  return operations[create_update_or_delete % operations.size()];
}

// The state before or after, which the operation may need.
inline bool has_state(const Field& state, bool is_needed) {
  if (is_needed && state.is_null()) state.expected("a map");
  return !state.is_null();
}

}  // namespace graft::neo4j
