// A source's offsets, as they are stored: the JSON of each partition, and the JSON of its offset.
#pragma once

#include <rapidjson/fwd.h>

#include <graft/arena.hpp>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

namespace graft::core {

using SourceOffsets = std::map<std::string, std::string>;

struct OffsetRecord {
  std::string topic;
  std::string key;
  std::string value;
};

// One connector's, shared by its tasks.
class OffsetStore {
 public:
  virtual ~OffsetStore() = default;
  virtual SourceOffsets load(const std::stop_token& stop) = 0;
  // An empty offset clears its partition's. Other partitions keep theirs.
  virtual void store(const SourceOffsets& changed) = 0;

  // Whether a task stores its offsets by sending `records_for` them, to partition 0, in the transaction of its data.
  virtual bool joins_transactions() const { return false; }
  virtual std::vector<OffsetRecord> records_for(const SourceOffsets& /*changed*/) const { return {}; }
};

// Equal maps give equal text. Throws GRAFT_FATAL for what is not a map of scalars.
std::string offset_to_json(const Value& map);
Value offset_from_json(Arena arena, std::string_view json);
// The same text, for a map that a user sent. Throws std::invalid_argument.
std::string canonical_offset(const rapidjson::Value& map);

}  // namespace graft::core
