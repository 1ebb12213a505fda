#include "core/plugin/log_throttle.hpp"

#include <fmt/format.h>

namespace graft::core {

bool LogThrottle::admits(Level level, std::string_view text, Millis now) {
  if (kinds_.empty()) ends_at_ = now + period;
  std::string shape(text);
  std::erase_if(shape, [](char letter) { return letter >= '0' && letter <= '9'; });
  Kind& kind = kinds_.size() < most_kinds || kinds_.contains(shape) ? kinds_[shape] : others_;
  if (kind.admitted < most_alike) {
    ++kind.admitted;
    return true;
  }
  ++kind.held;
  kind.latest = {level, std::string(text)};
  return false;
}

std::vector<LogThrottle::Line> LogThrottle::take_summaries(Millis now) {
  std::vector<Line> lines;
  if (kinds_.empty() || now < ends_at_) return lines;
  const auto sum_up = [&](const Kind& kind, std::string_view likeness) {
    if (kind.held == 0) return;
    lines.push_back(
        {kind.latest.level, fmt::format("Held back {} more lines {}: {}", kind.held, likeness, kind.latest.text)});
  };
  for (const auto& [shape, kind] : kinds_) sum_up(kind, "like this one");
  sum_up(others_, "of other kinds, such as");
  *this = {};
  return lines;
}

}  // namespace graft::core
