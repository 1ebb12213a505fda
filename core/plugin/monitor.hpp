// All that a task and its plugins have to say about themselves. Safe to use from any thread.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/base/redactor.hpp"
#include "core/plugin/log_throttle.hpp"
#include "core/plugin/meters.hpp"
#include "core/plugin/tap.hpp"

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
  int64_t records_done = 0;         // written, filtered out or skipped
  std::vector<StageReport> stages;  // in the order that a record meets them
  Histogram batch_sizes;
  Histogram write_times;  // in seconds
  std::shared_ptr<Tap> tap;
};

using TopicNames = std::set<std::string, std::less<>>;

// The parts of a task that can each be held up, the likeliest cause first.
enum class Waiter : uint8_t { kafka, output, chain, dead_letters, order };

class Monitor {
 public:
  // A quiet one logs nothing: it serves validation.
  explicit Monitor(TaskId id, Redactor redactor = {}, bool quiet = false)
      : id_(std::move(id)), redactor_(std::move(redactor)), quiet_(quiet) {}
  ~Monitor();

  const TaskId& id() const { return id_; }

  // One line without secrets.
  std::string clean(std::string_view message) const;

  // Of warnings and errors that repeat, only a few are logged, and then their number.
  void log(Level level, std::string_view message) const;
  void log_always(Level level, std::string_view message) const;
  // Logs those numbers if they are due, which otherwise waits for the next warning.
  void tend_log() const;

  void count(std::string_view counter, int64_t amount = 1);
  // A plugin's counters are bounded in number and in the length of their names.
  void count_for_plugin(std::string_view counter, int64_t amount);
  void count_done(int64_t records);
  // The chains of several topics share a stage that has one name and plugin.
  StageId add_stage(std::string_view stage, std::string_view plugin);
  void count(StageId stage, const StageCounts& more);
  // A sink's write, or what a source sent of one poll.
  void note_batch(int64_t records, int64_t nanoseconds);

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
  Tap& tap() { return *tap_; }

 private:
  void log_summaries(Millis now) const;

  const TaskId id_;
  const Redactor redactor_;
  const bool quiet_;
  mutable std::mutex mutex_;
  TaskReport report_;
  TopicNames topics_;
  std::array<std::string, 5> waits_;
  std::map<std::string, std::string, std::less<>> notices_;
  const std::shared_ptr<Tap> tap_ = std::make_shared<Tap>();
  mutable std::mutex log_mutex_;
  mutable LogThrottle throttle_;
};

}  // namespace graft::core
