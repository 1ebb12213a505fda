// All that a task and its plugins have to say about themselves. Safe to use from any thread.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/base/log.hpp"
#include "core/base/redactor.hpp"

namespace graft::core {

struct TaskId {
  std::string connector;
  int task = 0;
  int task_count = 1;
};

struct TaskReport {
  std::string waiting_for;
  std::string last_error;
  std::optional<int64_t> lag;
  std::vector<std::string> notices;
  std::map<std::string, int64_t, std::less<>> counters;
};

using TopicNames = std::set<std::string, std::less<>>;

// The parts of a task that can each be held up, the likeliest cause first.
enum class Waiter : uint8_t { kafka, output, chain, dead_letters, order };

class Monitor {
 public:
  // A quiet one logs nothing: it serves validation.
  explicit Monitor(TaskId id, Redactor redactor = {}, bool quiet = false)
      : id_(std::move(id)), redactor_(std::move(redactor)), quiet_(quiet) {}

  const TaskId& id() const { return id_; }

  // One line without secrets.
  std::string clean(std::string_view message) const;

  void log(Level level, std::string_view message) const;
  void count(std::string_view counter, int64_t amount = 1);
  void notice(std::string_view id, std::string_view message);
  void set_last_error(std::string_view message);
  void set_lag(std::optional<int64_t> records);
  // An empty cause ends the wait.
  void set_waiting(Waiter waiter, std::string_view cause);

  // Records came from it, or went to it.
  void note_topic(std::string_view topic);
  // Those noted since the last call.
  TopicNames take_topics();

  TaskReport report() const;

 private:
  const TaskId id_;
  const Redactor redactor_;
  const bool quiet_;
  mutable std::mutex mutex_;
  TaskReport report_;
  TopicNames topics_;
  std::array<std::string, 5> waits_;
  std::map<std::string, std::string, std::less<>> notices_;
};

}  // namespace graft::core
