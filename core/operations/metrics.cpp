#include "core/operations/metrics.hpp"

#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <cmath>
#include <ctime>
#include <fstream>

#include "core/base/text.hpp"
#include "core/base/version.hpp"

namespace graft::core {
namespace {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

struct Named {
  const char* name;
  const char* help;
};

// These have a metric of their own, which starts at 0 so that its first rise shows in a rate.
constexpr std::array<Named, 7> main_counters{{
    {"records_read", "Records taken from Kafka or from the source."},
    {"records_written", "Records that the sink or Kafka has accepted."},
    {"bad_records", "Records that a stage refused."},
    {"dead_letters", "Dead letters that Kafka has accepted."},
    {"retries", "Attempts that failed and were made again."},
    {"unmatched_changes", "Graph changes that matched nothing."},
    {"records_lost_to_retention", "Records that Kafka deleted before they were read."},
}};

Labels with(Labels labels, std::string name, std::string_view value) {
  labels.push_back({std::move(name), printable(value)});
  return labels;
}

class Families {
 public:
  void gauge(const Named& metric, Labels labels, auto value) {
    add(metric, MetricType::Gauge, std::move(labels)).gauge.value = static_cast<double>(value);
  }

  void counter(const Named& metric, Labels labels, auto value) {
    add(metric, MetricType::Counter, std::move(labels)).counter.value = static_cast<double>(value);
  }

  void states(const Named& metric, const Labels& labels, State current) {
    for (const State state :
         {State::unassigned, State::running, State::paused, State::stopped, State::failed, State::restarting}) {
      gauge(metric, with(labels, "state", name_of(state)), state == current);
    }
  }

  void histogram(const Named& metric, Labels labels, const Histogram& values, const Bounds& bounds) {
    auto& out = add(metric, MetricType::Histogram, std::move(labels)).histogram;
    out.sample_sum = values.sum;
    for (size_t index = 0; index < values.counts.size(); ++index) {
      out.sample_count += values.counts[index];
      out.bucket.push_back({out.sample_count, index < bounds.size() ? bounds[index] : INFINITY});
    }
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  prometheus::ClientMetric& add(const Named& metric, MetricType type, Labels labels) {
    auto family = std::ranges::find(families_, metric.name, &prometheus::MetricFamily::name);
    if (family == families_.end()) family = families_.insert(family, {metric.name, metric.help, type});
    family->metric.push_back({std::move(labels)});
    return family->metric.back();
  }

  std::vector<prometheus::MetricFamily> families_;
};

void add_process(Families& out, bool is_ready) {
  int64_t pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident_pages;
  out.gauge({"graft_build_info", "Always 1."}, {{"version", version}}, 1);
  out.gauge({"graft_ready", "Whether the worker is ready."}, {}, is_ready);
  out.counter({"process_cpu_seconds_total", "CPU time of the worker."}, {},
              static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  out.gauge({"process_resident_memory_bytes", "Memory of the worker."}, {}, resident_pages * sysconf(_SC_PAGESIZE));
}

void add_stage(Families& out, const Labels& task, const StageReport& stage) {
  const Labels labels = with(with(task, "stage", stage.stage), "plugin", stage.plugin);
  const StageCounts& counts = stage.counts;
  out.counter({"graft_stage_in_total", "Records that entered the stage."}, labels, counts.in);
  out.counter({"graft_stage_out_total", "Records that left the stage; of a decoder, graph changes."}, labels,
              counts.out);
  out.counter({"graft_stage_errors_total", "Records that the stage refused."}, labels, counts.errors);
  out.counter({"graft_stage_retries_total", "Calls of the stage that were made again."}, labels, counts.retries);
  out.counter({"graft_stage_seconds_total", "Time spent in the stage."}, labels,
              static_cast<double>(counts.nanoseconds) / 1e9);
}

void add_task(Families& out, const Labels& connector, const TaskStatus& task) {
  const Labels labels = with(connector, "task", std::to_string(task.id));
  const TaskReport& report = task.report;
  out.states({"graft_task_state", "1 for the task's state."}, labels, task.state);
  out.gauge({"graft_task_waiting", "Whether the task waits for a server or a topic."}, labels,
            !report.waiting_for.empty());
  if (report.lag)
    out.gauge({"graft_task_lag_records", "Records that a sink's task has yet to do."}, labels, *report.lag);
  out.counter({"graft_task_records_done_total", "Records written, filtered out or skipped."}, labels,
              report.records_done);
  auto counters = report.counters;
  for (const auto& [name, help] : main_counters) {
    out.counter({("graft_task_" + std::string(name) + "_total").c_str(), help}, labels, counters[name]);
    counters.erase(name);
  }
  for (const auto& [name, count] : counters) {
    out.counter({"graft_task_events_total", "The task's other counters, and those of its plugins."},
                with(labels, "event", name), count);
  }
  out.histogram({"graft_task_batch_size_records", "Records in a sink's write or a source's poll."}, labels,
                report.batch_sizes, batch_size_bounds);
  out.histogram({"graft_task_write_duration_seconds", "Time until the sink or Kafka has accepted a batch."}, labels,
                report.write_times, write_time_bounds);
  for (const StageReport& stage : report.stages) add_stage(out, labels, stage);
}

}  // namespace

std::string metrics_text(const std::vector<ConnectorView>& connectors, bool is_ready) {
  Families out;
  add_process(out, is_ready);
  for (const ConnectorView& connector : connectors) {
    const Labels labels = with({}, "connector", connector.name);
    out.states({"graft_connector_state", "1 for the connector's state."}, labels, connector.state);
    for (const TaskStatus& task : connector.tasks) {
      if (task.is_local) add_task(out, labels, task);
    }
  }
  return out.text();
}

}  // namespace graft::core
