// Follows the first partition of a compacted topic from its start, on a thread of its own.
#pragma once

#include <condition_variable>
#include <thread>

#include "core/kafka/client.hpp"

namespace graft::core {

class TopicReader {
 public:
  // The value of a tombstone is empty. What it throws ends the reading.
  using Listener = std::function<void(std::string_view key, std::string_view value)>;

  TopicReader(const Config& settings, std::string topic, Monitor& monitor, Listener listener);

  // Until the listener has heard every committed record before `end`. Throws GRAFT_RETRY if the reading stalls for
  // `patience`, and whatever has ended it.
  void await(int64_t end, Millis patience, const std::stop_token& stop = {});

  // From now on, what ends the reading ends the process: a worker must not go on with a state that no longer moves.
  void make_vital() { is_vital_ = true; }

 private:
  void read(const std::stop_token& stop);
  // Gives the offset that has been reached.
  std::optional<int64_t> handle(rd_kafka_event_t* event);

  std::string topic_;
  Client client_;
  Listener listener_;
  std::atomic<bool> is_vital_ = false;
  std::mutex mutex_;
  std::condition_variable_any advanced_;
  int64_t position_ = 0;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace graft::core
