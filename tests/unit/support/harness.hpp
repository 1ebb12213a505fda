// Runs one plugin through the host's own option check and instance, without a shared library.
#pragma once

#include <graft/call.hpp>
#include <optional>

#include "core/config/option_check.hpp"
#include "core/plugin/instance.hpp"

namespace graft::test {

// Harness harness(graft::decoder<Cud>(), {{"detach", "true"}});
// harness.call(&graft_decoder::decode, inputs, &outputs);
class Harness {
 public:
  // Throws core::Refusal, whose `problems` name the options.
  Harness(const graft_plugin* declared, const core::Config& config = {}, uint32_t role = GRAFT_ROLE_VALUE);

  // Calls a slot with the instance and a fresh call. A status other than GRAFT_OK is thrown as an Error.
  template <class Table, class Slot, class... Arguments>
  void call(Slot Table::* slot, Arguments... arguments) {
    frame_.emplace(storage_.arena());
    frame_->check((plugin_.table<Table>().*slot)(instance_.self(), frame_->raw(), arguments...));
  }

  // Of the last call.
  const std::vector<core::Rejection>& rejections() const { return frame_.value().rejections; }

  // Never reset, so outputs last as long as the harness.
  Arena arena() { return storage_.arena(); }
  void* self() const { return instance_.self(); }
  core::TaskReport report() const { return monitor_.report(); }

 private:
  core::Plugin plugin_;
  core::Monitor monitor_{{"test"}, {}, true};
  core::Instance instance_;
  ArenaStorage storage_;
  std::optional<core::CallFrame> frame_;
};

// The native keys that a preset gives. `common` holds keys such as `topics`. Throws core::Refusal.
core::Config translate(const graft_plugin* preset, const core::Config& own, const core::Config& common = {});

}  // namespace graft::test
