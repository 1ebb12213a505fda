#include "core/plugin/call_frame.hpp"

namespace graft::core {

CallFrame::CallFrame(Arena outputs, std::stop_token cancel) : graft_call{}, cancel_(std::move(cancel)) {
  struct_size = sizeof(graft_call);
  arena = outputs.raw();
  fail = [](graft_call* self, Text message) noexcept { static_cast<CallFrame*>(self)->message_ = view(message); };
  reject = [](graft_call* self, size_t index, graft_status status, Text message) noexcept {
    static_cast<CallFrame*>(self)->rejections.push_back({index, status, std::string(view(message))});
  };
  complain = [](graft_call* self, Text key, Text message) noexcept {
    static_cast<CallFrame*>(self)->complaints.push_back({std::string(view(key)), std::string(view(message))});
  };
  cancelled = [](const graft_call* self) noexcept -> int32_t {
    return static_cast<const CallFrame*>(self)->cancel_.stop_requested() ? 1 : 0;
  };
}

void CallFrame::check(graft_status status) const {
  if (status == GRAFT_OK) return;
  // A plugin that gives up unasked would otherwise look like a clean stop.
  const bool is_known =
      (status > GRAFT_OK && status < GRAFT_CANCELLED) || (status == GRAFT_CANCELLED && cancel_.stop_requested());
  throw Error(
      is_known ? status : GRAFT_FATAL,
      message_.empty() ? "a plugin failed with status " + std::to_string(status) + " and no message" : message_);
}

}  // namespace graft::core
