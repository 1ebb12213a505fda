#include "core/plugin/monitor.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

// Records can choose the names of notices and the length of messages; they must not choose how much memory is used.
constexpr size_t most_notices = 200;
constexpr size_t longest_message = 4000;

}  // namespace

std::string Monitor::clean(std::string_view message) const {
  std::string text = redactor_.redact(message);
  if (text.size() > longest_message) text.replace(longest_message, std::string::npos, "…");
  return printable(text);
}

void Monitor::log(Level level, std::string_view message) const {
  if (!quiet_) core::log(level, fmt::format("[{}|task-{}] {}", id_.connector, id_.task, clean(message)), id_.connector);
}

void Monitor::count(std::string_view counter, int64_t amount) {
  const std::scoped_lock lock(mutex_);
  auto found = report_.counters.find(counter);
  if (found == report_.counters.end()) found = report_.counters.try_emplace(printable(counter)).first;
  found->second += amount;
}

void Monitor::notice(std::string_view id, std::string_view message) {
  const std::scoped_lock lock(mutex_);
  const auto found = notices_.find(id);
  if (message.empty()) {
    if (found != notices_.end()) notices_.erase(found);
  } else if (found == notices_.end() ? notices_.size() < most_notices : found->second != message) {
    notices_[std::string(id)] = message;
    log(Level::warning, message);
  }
}

void Monitor::set_last_error(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  report_.last_error = clean(message);
}

void Monitor::set_lag(std::optional<int64_t> records) {
  const std::scoped_lock lock(mutex_);
  report_.lag = records;
}

void Monitor::set_waiting(Waiter waiter, std::string_view cause) {
  const std::scoped_lock lock(mutex_);
  std::string& current = waits_.at(static_cast<size_t>(waiter));
  if (current == cause) return;
  current = cause;
  log(cause.empty() ? Level::info : Level::warning, cause.empty() ? "The wait is over" : "Waiting: " + current);
}

void Monitor::note_topic(std::string_view topic) {
  const std::scoped_lock lock(mutex_);
  if (!topics_.contains(topic)) topics_.emplace(topic);
}

TopicNames Monitor::take_topics() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(topics_, {});
}

TaskReport Monitor::report() const {
  const std::scoped_lock lock(mutex_);
  TaskReport report = report_;
  for (const std::string& cause : waits_) {
    if (!cause.empty()) report.waiting_for += (report.waiting_for.empty() ? "" : "; ") + clean(cause);
  }
  for (const auto& [id, message] : notices_) report.notices.push_back(clean(message));
  return report;
}

}  // namespace graft::core
