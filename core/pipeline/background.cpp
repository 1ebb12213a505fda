#include "core/pipeline/background.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/base/crashes.hpp"

namespace graft::core {
namespace {

// Long enough for a healthy write to end, so that a sink without positions repeats nothing after a clean stop.
constexpr Millis grace(3000);

class BackgroundThread final : public Background {
 public:
  explicit BackgroundThread(std::function<void()> on_done)
      : on_done_(std::move(on_done)), thread_([this](const std::stop_token& stop) { serve(stop); }) {}

  void start(Job job) override {
    const std::scoped_lock lock(mutex_);
    job_ = std::move(job);
    soon_ = {};
    now_ = {};
    is_finished_ = false;
    changed_.notify_all();
  }

  bool is_done() const override {
    const std::scoped_lock lock(mutex_);
    return !job_;
  }

  void wait(Millis timeout) override {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, timeout, [&] { return is_finished_; });
    is_finished_ = false;
  }

  void interrupt() override {
    std::unique_lock lock(mutex_);
    soon_.request_stop();
    if (changed_.wait_for(lock, grace, [&] { return !job_; })) return;
    now_.request_stop();
    changed_.wait(lock, [&] { return !job_; });
  }

 private:
  void serve(const std::stop_token& stop) {
    guard_stack();
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return static_cast<bool>(job_); })) {
      const Interruption interruption{soon_.get_token(), now_.get_token()};
      lock.unlock();
      job_(interruption);
      lock.lock();
      job_ = nullptr;
      is_finished_ = true;
      changed_.notify_all();
      on_done_();
    }
  }

  std::function<void()> on_done_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Job job_;
  bool is_finished_ = false;
  std::stop_source soon_;
  std::stop_source now_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Background> make_background_thread(std::function<void()> on_done) {
  return std::make_unique<BackgroundThread>(std::move(on_done));
}

}  // namespace graft::core
