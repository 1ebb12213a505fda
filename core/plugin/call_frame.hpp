// The host's side of one call into a plugin.
#pragma once

#include <graft/arena.hpp>
#include <graft/error.hpp>
#include <stop_token>
#include <string>
#include <vector>

namespace graft::core {

struct Rejection {
  size_t index;
  graft_status status;
  std::string message;
};

struct Problem {
  std::string key;
  std::string message;

  bool operator==(const Problem&) const = default;
};

class CallFrame : private graft_call {
 public:
  explicit CallFrame(Arena outputs, std::stop_token cancel = {});
  CallFrame(const CallFrame&) = delete;
  CallFrame& operator=(const CallFrame&) = delete;

  graft_call* raw() { return this; }

  // Throws an Error with the plugin's message, unless the status is GRAFT_OK.
  void check(graft_status status) const;

  std::vector<Rejection> rejections;
  std::vector<Problem> complaints;

 private:
  std::string message_;
  std::stop_token cancel_;
};

}  // namespace graft::core
