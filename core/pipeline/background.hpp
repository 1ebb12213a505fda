// Runs a sink's slow calls one at a time, so that the task can go on polling and decoding.
#pragma once

#include <functional>
#include <memory>

#include "core/base/clock.hpp"

namespace graft::core {

struct Interruption {
  std::stop_token soon;  // start nothing new
  std::stop_token now;   // abandon the call that is under way
};

class Background {
 public:
  using Job = std::function<void(const Interruption&)>;

  virtual ~Background() = default;

  // The job must not throw, and the one before it must be done.
  virtual void start(Job job) = 0;
  virtual bool is_done() const = 0;
  // Ends early if a job finishes meanwhile.
  virtual void wait(Millis timeout) = 0;
  // Returns when the job is done, having hurried it.
  virtual void interrupt() = 0;
};

// `on_done` is called on the job's thread.
std::unique_ptr<Background> make_background_thread(std::function<void()> on_done);

}  // namespace graft::core
