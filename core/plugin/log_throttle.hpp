// Keeps a flood of warnings and errors from flooding the log, without letting any go uncounted.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/base/clock.hpp"
#include "core/base/log.hpp"

namespace graft::core {

class LogThrottle {
 public:
  static constexpr Millis period{10'000};
  // In each period. Lines that differ only in their numbers are alike.
  static constexpr int most_alike = 5;
  static constexpr size_t most_kinds = 20;

  struct Line {
    Level level = Level::warning;
    std::string text;
  };

  // Whether to log it now. Otherwise it is counted.
  bool admits(Level level, std::string_view text, Millis now);
  // Once a period is over: a line for each kind of which some were held back.
  std::vector<Line> take_summaries(Millis now);

 private:
  struct Kind {
    int admitted = 0;
    int64_t held = 0;
    Line latest;
  };

  Millis ends_at_{};
  std::map<std::string, Kind> kinds_;
  Kind others_{most_alike};
};

}  // namespace graft::core
