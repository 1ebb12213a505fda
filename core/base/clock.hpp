// Time, behind an interface so that tests can run hours of backoff at once.
#pragma once

#include <chrono>
#include <stop_token>

namespace graft::core {

using Millis = std::chrono::milliseconds;

class Clock {
 public:
  virtual ~Clock() = default;
  // Never steps back; its zero means nothing.
  virtual Millis now() const = 0;
  virtual Millis since_1970() const = 0;
  virtual void sleep(Millis duration, std::stop_token stop) = 0;
};

Clock& system_clock();

}  // namespace graft::core
