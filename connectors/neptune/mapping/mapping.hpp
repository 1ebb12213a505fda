// A change in the target's terms: ids in place of identities, and values as they are stored.
#pragma once

#include "graft/options.hpp"
#include "ids.hpp"
#include "stored_values.hpp"

namespace graft::neptune {

struct MappedNode {
  std::string_view id;  // empty for an open end
  uint32_t mode = GRAFT_END_ANY;
  std::span<const Text> labels;  // that a new vertex gets
  std::span<const Member> keys;  // that it gets as properties
  bool matches_labels = false;   // a vertex that lacks one of them is no match
  uint64_t naming = 0;           // stands for the labels and the names of the keys; 0 for a node that an id names
};

struct MappedChange {
  const Change* given = nullptr;
  std::array<MappedNode, 2> nodes;  // the vertex, or the edge's ends
  std::span<const Member> properties;
  std::string_view edge_id;           // empty if the edge is known by its ends, type and keys
  std::span<const Member> edge_keys;  // as stored
  std::span<const Member> earlier;    // the properties that a bulk-loaded edge has, if the decoder says
  std::span<const std::string_view> spared;

  std::string_view type() const { return given->identity.label_count == 0 ? "" : view(given->identity.labels[0]); }
};

struct Mapping {
  IdRule ids;
  ValueRule values;

  // Those of `ids`.
  static Options options();
  Mapping(const Settings& settings, ValueRule rule);
  Mapping() = default;

  // The changes of one item. Throws bad_record for what the target cannot hold, or the id rule cannot express.
  std::span<const MappedChange> map(std::span<const Change> changes, Arena arena, Losses& losses) const;
};

}  // namespace graft::neptune
