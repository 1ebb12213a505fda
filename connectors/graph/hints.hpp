// Further flags of a change, which add what a decoder knows and leave the change's meaning as it is. A sink may ignore
// them.
#pragma once

#include <cstdint>

namespace graft::graph::hint {

// Of an update that gives a node other keys: no node may have those already.
inline constexpr uint16_t renames = 0x1000;

// The rest are about a relationship by source id, for a target that was loaded from an export without such ids.

// The stream tells only of relationships that change. The identity's keys, if any, are the properties before.
inline constexpr uint16_t lacks_snapshot = 0x2000;
// With `lacks_snapshot`: the source has just made the relationship.
inline constexpr uint16_t is_new = 0x4000;
// With `lacks_snapshot`: the export may already show this change.
inline constexpr uint16_t may_be_exported = 0x8000;

inline constexpr uint16_t all = renames | lacks_snapshot | is_new | may_be_exported;

}  // namespace graft::graph::hint
