// A broker with one consumer group, in memory, behind the pipeline's ports.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "core/pipeline/kafka_ports.hpp"

namespace graft::test {

class World;

struct Broker {
  // By partition. A record without a value is a transaction marker.
  std::vector<std::vector<std::optional<std::string>>> log;
  std::map<int32_t, core::Checkpoint> committed;
  std::vector<std::string> dead_letters;
  std::set<int> members;
  int generation = 0;
};

inline constexpr const char* topic = "plants";

std::unique_ptr<core::Consumer> join_group(World& world, int member);
std::unique_ptr<core::Producer> dead_letter_producer(World& world);

}  // namespace graft::test
