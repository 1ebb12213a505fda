// Keeps a plugin from connecting, from changing files and from starting programs, and notes that it tried.
// It guards against accidents: a plugin is trusted code.
#pragma once

#include <atomic>

namespace graft::core::conformance {

class Fence {
 public:
  // Covers the calling thread and those that it starts, until the process ends. Throws if the kernel cannot.
  static Fence& raise();

  // While it is open, everything is let through.
  void set_open(bool is_open) { is_open_ = is_open; }

  // What was last refused, such as "use the network", or null. Asking forgets it.
  const char* take_refusal() { return refusal_.exchange(nullptr); }

 private:
  Fence() = default;
  void answer(int listener);

  std::atomic<bool> is_open_ = false;
  std::atomic<const char*> refusal_ = nullptr;
};

}  // namespace graft::core::conformance
