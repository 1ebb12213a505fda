#include "core/cli/remote/pace.hpp"

#include <fmt/format.h>

#include <cmath>

namespace graft::core {

Pace::Pace(const Summary& before, const Summary& now, double seconds) {
  for (const auto& [task, done] : now.done) {
    // A task that has started again counts from 0.
    const auto earlier = before.done.find(task);
    const bool goes_on = earlier != before.done.end() && earlier->second <= done;
    rate += static_cast<double>(done - (goes_on ? earlier->second : 0)) / seconds;
  }
  // A steady stream always has a few records on their way.
  if (now.lag && static_cast<double>(*now.lag) <= rate) {
    seconds_left = 0;
  } else if (now.lag && before.lag > now.lag) {
    seconds_left = static_cast<double>(*now.lag) * seconds / static_cast<double>(*before.lag - *now.lag);
  }
}

std::string duration_text(double seconds) {
  const auto whole = static_cast<int64_t>(std::ceil(std::min(seconds, 1e12)));
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m {:02}s", whole / 60, whole % 60);
  return fmt::format("{}h {:02}m", whole / 3600, whole / 60 % 60);
}

}  // namespace graft::core
