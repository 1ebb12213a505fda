#include "core/plugin/monitor.hpp"

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

// Records can choose the names of notices and the length of messages; they must not choose how much memory is used.
constexpr size_t most_notices = 200;
constexpr size_t longest_message = 4000;
constexpr size_t most_counters = 100;
constexpr size_t longest_counter_name = 100;

void observe(Histogram& histogram, const Bounds& bounds, double value) {
  ++histogram.counts.at(std::ranges::lower_bound(bounds, value) - bounds.begin());
  histogram.sum += value;
}

// They were added topic by topic, and without regard to the direction.
void put_in_order(std::vector<StageReport>& stages) {
  const std::string_view order = std::ranges::contains(stages, "source", &StageReport::stage)
                                     ? "source transform header_converter key_converter value_converter producer"
                                     : "key_converter value_converter header_converter transform decoder sink";
  std::ranges::stable_sort(
      stages, {}, [&](const StageReport& each) { return order.find(each.stage.substr(0, each.stage.find('.'))); });
}

}  // namespace

Monitor::~Monitor() { log_summaries(Millis::max()); }

std::string Monitor::clean(std::string_view message) const {
  std::string text = redactor_.redact(message);
  if (text.size() > longest_message) text.replace(longest_message, std::string::npos, "…");
  return printable(text);
}

void Monitor::log(Level level, std::string_view message) const {
  if (level >= Level::warning) {
    const Millis now = system_clock().now();
    log_summaries(now);
    const std::scoped_lock lock(log_mutex_);
    if (!throttle_.admits(level, clean(message), now)) return;
  }
  log_always(level, message);
}

void Monitor::tend_log() const { log_summaries(system_clock().now()); }

void Monitor::log_summaries(Millis now) const {
  const std::scoped_lock lock(log_mutex_);
  for (const auto& [level, text] : throttle_.take_summaries(now)) log_always(level, text);
}

void Monitor::log_always(Level level, std::string_view message) const {
  if (!quiet_) log_for_task(level, id_.connector, id_.task, clean(message));
}

void Monitor::count(std::string_view counter, int64_t amount) {
  const std::scoped_lock lock(mutex_);
  auto found = report_.counters.find(counter);
  if (found == report_.counters.end()) found = report_.counters.try_emplace(std::string(counter)).first;
  found->second += amount;
}

void Monitor::count_for_plugin(std::string_view counter, int64_t amount) {
  const std::scoped_lock lock(mutex_);
  auto found = report_.counters.find(counter);
  if (found == report_.counters.end()) {
    std::string name = printable(redactor_.redact(counter).substr(0, longest_counter_name));
    const bool has_room = report_.counters.size() < most_counters || report_.counters.contains(name);
    found = report_.counters.try_emplace(has_room ? std::move(name) : "other").first;
  }
  found->second += amount;
}

void Monitor::count_done(int64_t records) {
  const std::scoped_lock lock(mutex_);
  report_.records_done += records;
}

StageId Monitor::add_stage(std::string_view stage, std::string_view plugin) {
  StageReport added{printable(stage), printable(plugin)};
  const std::scoped_lock lock(mutex_);
  std::vector<StageReport>& stages = report_.stages;
  const auto index =
      std::ranges::find_if(
          stages, [&](const StageReport& each) { return each.stage == added.stage && each.plugin == added.plugin; }) -
      stages.begin();
  if (index == std::ssize(stages)) stages.push_back(std::move(added));
  return static_cast<StageId>(index);
}

void Monitor::count(StageId stage, const StageCounts& more) {
  const std::scoped_lock lock(mutex_);
  StageCounts& counts = report_.stages[static_cast<size_t>(stage)].counts;
  counts.in += more.in;
  counts.out += more.out;
  counts.errors += more.errors;
  counts.retries += more.retries;
  counts.nanoseconds += more.nanoseconds;
}

void Monitor::note_batch(int64_t records, int64_t nanoseconds) {
  const std::scoped_lock lock(mutex_);
  observe(report_.batch_sizes, batch_size_bounds, static_cast<double>(records));
  observe(report_.write_times, write_time_bounds, static_cast<double>(nanoseconds) / 1e9);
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
  put_in_order(report.stages);
  report.tap = tap_;
  return report;
}

}  // namespace graft::core
