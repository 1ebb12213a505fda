#include "core/base/clock.hpp"

#include <condition_variable>
#include <mutex>

namespace graft::core {
namespace {

class SystemClock final : public Clock {
 public:
  Millis now() const override { return duration_cast<Millis>(std::chrono::steady_clock::now().time_since_epoch()); }

  Millis since_1970() const override {
    return duration_cast<Millis>(std::chrono::system_clock::now().time_since_epoch());
  }

  void sleep(Millis duration, std::stop_token stop) override {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  }
};

}  // namespace

Clock& system_clock() {
  static SystemClock clock;
  return clock;
}

}  // namespace graft::core
