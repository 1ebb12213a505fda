// How fast a connector goes, from two looks at it.
#pragma once

#include "core/cli/remote/summary.hpp"

namespace graft::core {

struct Pace {
  Pace(const Summary& before, const Summary& now, double seconds);

  double rate = 0;  // records a second
  // Until the lag is gone, with records still arriving as they do. None for a source, or if the lag does not shrink.
  std::optional<double> seconds_left;
};

// Such as 45s, 3m 20s or 2h 05m.
std::string duration_text(double seconds);

}  // namespace graft::core
