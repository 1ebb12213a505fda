// One trip of some records through a chain's stages, in which any of them may fail alone.
#pragma once

#include <functional>
#include <span>

#include "core/pipeline/sampler.hpp"
#include "core/plugin/instance.hpp"

namespace graft::core {

enum class Stage : uint8_t {
  key_converter,
  value_converter,
  header_converter,
  transform,
  decoder,
  sink,
  produce,
  source
};

// As in metrics: `value_converter`.
std::string_view label_of(Stage stage);

struct Failure {
  Stage stage;
  std::string_view plugin;
  std::string message;
};

class Pass {
 public:
  // Calls the plugin on inputs [first, first + count), and takes its outputs if it succeeds.
  using Invoke = std::function<void(CallFrame& call, size_t first, size_t count)>;

  // While it is patient, a flaky record is thrown like an outage, so that the whole pass is made again later.
  // With a monitor, it is counted and can be tapped.
  Pass(Arena arena, size_t origin_count, bool is_patient, std::stop_token stop, Monitor* monitor = nullptr)
      : arena_(arena),
        origin_count_(origin_count),
        is_patient_(is_patient),
        stop_(std::move(stop)),
        monitor_(monitor),
        sampler_(monitor, origin_count) {}

  // `origins` says which of the pass's first records each input came from.
  void run(Stage stage, const Instance& instance, std::span<const uint32_t> origins, const Invoke& invoke);

  // Counts a stage's work on `inputs` records. `work` gives the number of its outputs, or nothing if they are the
  // inputs that did not fail.
  void measure(StageId stage, size_t inputs, const std::function<std::optional<size_t>()>& work);
  // Tells the monitor. A pass that is given up and made again counts only as a retry.
  void finish();

  Sampler& sampler() { return sampler_; }
  Arena arena() const { return arena_; }
  const Failure* failure_of(uint32_t origin) const {
    return !failures_.empty() && failures_[origin] ? &*failures_[origin] : nullptr;
  }

 private:
  void run_part(Stage stage, const Instance& instance, std::span<const uint32_t> origins, size_t first, size_t count,
                const Invoke& invoke);

  Arena arena_;
  size_t origin_count_;
  bool is_patient_;
  std::stop_token stop_;
  std::vector<std::optional<Failure>> failures_;
  int64_t failure_count_ = 0;
  Monitor* monitor_;
  Sampler sampler_;
  std::vector<std::pair<StageId, StageCounts>> counts_;
};

// Records on their way, each with its origin in the pass.
struct Flow {
  std::vector<Record> records;
  std::vector<uint32_t> origins;

  void add(const Record& record, uint32_t origin) {
    records.push_back(record);
    origins.push_back(origin);
  }
  graft_records slice(size_t first, size_t count) const { return {records.data() + first, count}; }
  void clear();
  // When one part of a split record fails, all of them go.
  void drop_failed(const Pass& pass);
};

// Throws GRAFT_FATAL unless a plugin's output names one of its inputs, in order.
void require_input(const Instance& instance, size_t index, size_t previous, size_t count);

}  // namespace graft::core
