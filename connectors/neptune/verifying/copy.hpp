// For `graft verify`: the elements that the target holds, and those that it should hold, in one form.
#pragma once

#include "connectors/neptune/mapping/mapping.hpp"
#include "connectors/neptune/writing/store.hpp"

namespace graft::neptune {

class Scan {
 public:
  // Both must outlive it.
  Scan(const Mapping& mapping, Store& store) : mapping_(mapping), store_(store) {}

  // Vertices, then edges, each known by its element id and with its values as they are stored. Position vertices are
  // left out, and a page may be empty.
  std::span<const Change> page(Call call, Text& cursor);

  // The store is going to be used for something else.
  void interrupt() { streamed_to_.clear(); }

 private:
  const Mapping& mapping_;
  Store& store_;
  std::string streamed_to_;  // the cursor that the open stream goes on from
};

// What a scan gives for the element of a create or merge.
Change predicted(const Mapping& mapping, const Change& change, Arena arena);

template <class Sink>
class Inspector {
 public:
  static constexpr const char* name = Sink::name;
  static constexpr const char* doc = "Says how the sink of this name stores an element.";

  Inspector(const Settings& settings, Host /*host*/) : mapping_(Sink::read_mapping(settings)) {}

  Change predict(Call call, const Change& change) const { return predicted(mapping_, change, call.arena()); }

 private:
  Mapping mapping_;
};

}  // namespace graft::neptune
