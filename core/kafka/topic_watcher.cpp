#include "core/kafka/topic_watcher.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace graft::core {

TopicWatcher::TopicWatcher(const Client& client, Subscription subscription, std::function<void()> on_change)
    : client_(client),
      subscription_(std::move(subscription)),
      on_change_(std::move(on_change)),
      thread_([this](const std::stop_token& stop) { watch(stop); }) {}

std::optional<Topics> TopicWatcher::take_change() {
  if (!has_news_) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  has_news_ = false;
  if (failure_) std::rethrow_exception(failure_);
  return topics_;
}

void TopicWatcher::watch(const std::stop_token& stop) {
  constexpr Millis at_ease(5000);
  Millis pause(50);
  while (!stop.stop_requested()) {
    std::string wait;
    try {
      wait = look(stop);
    } catch (const Error& error) {
      if (error.status() == GRAFT_CANCELLED) return;
      if (error.status() == GRAFT_RETRY) {
        wait = error.what();
      } else {
        const std::scoped_lock lock(mutex_);
        failure_ = std::current_exception();
        has_news_ = true;
      }
    }
    client_.monitor().set_waiting(Waiter::kafka, wait);
    if (has_news_) on_change_();
    // A topic that is missing at the start is often being created at that moment.
    pause = wait.empty() ? at_ease : std::min(pause * 2, subscription_.pattern ? at_ease : Millis(1000));
    system_clock().sleep(pause, stop);
  }
}

std::string TopicWatcher::look(const std::stop_token& stop) {
  std::set<std::string> wanted = topics_of(client_, subscription_);
  const Topics found = describe_topics(client_, wanted, stop);
  const std::scoped_lock lock(mutex_);
  if (found != topics_) {
    topics_ = found;
    has_news_ = true;
  }
  if (subscription_.pattern) return found.empty() ? "no topic matches topics.regex" : "";
  std::erase_if(wanted, [&](const std::string& name) { return found.contains(name); });
  return wanted.empty() ? "" : fmt::format("Kafka has no topic {}", fmt::join(wanted, ", "));
}

}  // namespace graft::core
