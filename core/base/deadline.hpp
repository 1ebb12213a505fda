#pragma once

#include <thread>

#include "core/base/clock.hpp"

namespace graft::core {

// A stop token that goes off after a while, to bound work that could go on for long.
class Deadline {
 public:
  explicit Deadline(Millis allowed)
      : timer_([this, allowed](const std::stop_token& ended) {
          system_clock().sleep(allowed, ended);
          source_.request_stop();
        }) {}

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::jthread timer_;
};

}  // namespace graft::core
