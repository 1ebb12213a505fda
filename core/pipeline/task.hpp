#pragma once

#include "core/base/clock.hpp"

namespace graft::core {

// A sink's or source's loop, which its owner turns on one thread.
class Task {
 public:
  virtual ~Task() = default;

  // Does a short piece of work, or waits a moment for some. An exception fails the task.
  virtual void step(std::stop_token stop) = 0;
  // Once it returns, a paused task writes nothing more.
  virtual void set_paused(bool paused) = 0;
  // Records its progress and lets go; also after a failure.
  virtual void close() = 0;
  // Ends a wait in `step`. May be called from any thread.
  virtual void wake() = 0;
  // It did not stop in time, and others go on without it: it must record nothing more. From any thread.
  virtual void disown() {}
  // For how long a call to a plugin outside of `step` has not returned. From any thread.
  virtual Millis background_call_time() const { return {}; }
};

}  // namespace graft::core
