// Deep copies into an arena.
#pragma once

#include <array>
#include <graft/arena.hpp>
#include <graft/change.hpp>

#include "core/pipeline/kafka_ports.hpp"

namespace graft::core {

// Of its key, value and headers.
size_t bytes_in(const Message& message);

// All but the topic.
Message clone(Arena arena, Message message);

// Labels and property names repeat from change to change, so its copies share them.
class ChangeCloner {
 public:
  explicit ChangeCloner(Arena arena) : arena_(arena) {}

  std::span<Change> clone(std::span<const Change> changes);

 private:
  Text name(Text original);
  const Text* clone(std::span<const Text> names);
  const Member* clone(std::span<const Member> members);
  Identity clone(Identity identity);

  Arena arena_;
  std::array<Text, 256> names_{};
};

}  // namespace graft::core
