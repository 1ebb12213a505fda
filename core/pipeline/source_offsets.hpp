// A source's offsets, as they are stored: the JSON of each partition, and the JSON of its offset.
#pragma once

#include <graft/arena.hpp>
#include <map>
#include <string>

namespace graft::core {

using SourceOffsets = std::map<std::string, std::string>;

// One connector's, shared by its tasks.
class OffsetStore {
 public:
  virtual ~OffsetStore() = default;
  virtual SourceOffsets load() = 0;
  // Other partitions keep theirs.
  virtual void store(const SourceOffsets& changed) = 0;
};

// Equal maps give equal text. Throws GRAFT_FATAL for what is not a map of scalars.
std::string offset_to_json(const Value& map);
Value offset_from_json(Arena arena, std::string_view json);

}  // namespace graft::core
