// A connector's dead-letter topic, and how far it has been replayed. That is kept as the offsets of a consumer group.
// It also reads the topics that the letters came from.
#pragma once

#include "core/kafka/clients.hpp"

namespace graft::core {

class LetterTopic {
 public:
  struct Extent {
    int64_t first = 0;
    int64_t unreplayed = 0;
    int64_t end = 0;
    std::string topic_id;
  };

  explicit LetterTopic(const TaskContext& context);

  const std::string& name() const { return name_; }
  // Of each partition; none if the topic does not exist.
  std::vector<Extent> extents(const std::string& topic, const std::stop_token& stop);
  // Shows `visit` the records in [from, end), for as long as it gives true.
  void read(const TopicPartition& id, int64_t from, int64_t end, const std::stop_token& stop,
            const std::function<bool(const Message&)>& visit);
  void mark_replayed(int32_t partition, int64_t below, const std::stop_token& stop);

 private:
  std::string name_;
  std::unique_ptr<Reader> reader_;
};

}  // namespace graft::core
