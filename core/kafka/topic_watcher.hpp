// Follows which of a subscription's topics exist. It matches patterns itself, because librdkafka's syntax is not
// Java's, and has its own thread, because its questions queue behind the consumer's waiting fetch.
#pragma once

#include <thread>

#include "core/kafka/admin.hpp"

namespace graft::core {

class TopicWatcher {
 public:
  TopicWatcher(const Client& client, Subscription subscription, std::function<void()> on_change);

  // The topics, if one has come, gone, grown or been created anew since the last call. Throws GRAFT_FATAL.
  std::optional<Topics> take_change();

 private:
  void watch(const std::stop_token& stop);
  // Gives what the task is waiting for, if anything.
  std::string look(const std::stop_token& stop);

  const Client& client_;
  Subscription subscription_;
  std::function<void()> on_change_;
  std::atomic<bool> has_news_ = false;
  std::mutex mutex_;
  Topics topics_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace graft::core
