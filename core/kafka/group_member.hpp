// A member of a consumer group that reads nothing: it is there to be dealt a topic's partitions.
#pragma once

#include <set>
#include <thread>

#include "core/kafka/client.hpp"

namespace graft::core {

class GroupMember {
 public:
  // Given nothing while the group rebalances or is out of reach. The group waits for it to return.
  using Listener = std::function<void(std::optional<std::set<int>> partitions)>;

  // Partitions are dealt in turn, so neighbours go to different members. Destroying it leaves the group.
  GroupMember(const Config& settings, std::string topic, Monitor& monitor, Listener listener);

 private:
  void attend(const std::stop_token& stop);
  void handle(rd_kafka_event_t* event);

  std::string topic_;
  Client client_;
  Listener listener_;
  std::jthread thread_;
};

}  // namespace graft::core
