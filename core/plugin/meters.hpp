// What the host counts around its calls to plugins, once for each call and never for each record.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string>

namespace graft::core {

struct StageCounts {
  int64_t in = 0;
  int64_t out = 0;  // of a decoder: graph changes
  int64_t errors = 0;
  int64_t retries = 0;
  int64_t nanoseconds = 0;
};

struct StageReport {
  // source, key_converter, value_converter, header_converter, transform.<alias>, decoder, sink or producer
  std::string stage;
  std::string plugin;
  StageCounts counts;
};

// A place among the stages of a task.
enum class StageId : uint32_t {};

using Bounds = std::array<double, 10>;
inline constexpr Bounds batch_size_bounds{1, 3, 10, 30, 100, 300, 1000, 3000, 10'000, 30'000};
inline constexpr Bounds write_time_bounds{0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30};

struct Histogram {
  std::array<int64_t, std::tuple_size_v<Bounds> + 1> counts{};  // up to each bound, and then above the last
  double sum = 0;
};

class Stopwatch {
 public:
  int64_t nanoseconds() const { return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace graft::core
