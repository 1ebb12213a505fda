// A sink's offsets in its consumer group, for operators. Changes need the group to be empty.
#pragma once

#include "core/kafka/admin.hpp"

namespace graft::core {

class GroupOffsets {
 public:
  using Offsets = std::map<TopicPartition, int64_t>;

  explicit GroupOffsets(const ConnectorPlan& plan);

  Offsets read() const;
  // A partition without an offset is cleared. Throws std::invalid_argument for one that does not exist.
  void alter(const std::map<TopicPartition, std::optional<int64_t>>& changed) const;
  void clear() const;

 private:
  std::vector<Checkpoint> list() const;
  void commit(std::span<const Checkpoint> offsets) const;

  const ConnectorPlan& plan_;
  std::string group_;
  Monitor monitor_;
  Client client_;
};

}  // namespace graft::core
