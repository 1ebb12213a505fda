// A plugin's instance, with the services that the host lends it.
#pragma once

#include <memory>

#include "core/plugin/call_frame.hpp"
#include "core/plugin/monitor.hpp"
#include "core/plugin/plugin.hpp"

namespace graft::core {

// A plugin refused its settings. The keys are its own option names.
class Refusal : public Error {
 public:
  explicit Refusal(std::vector<Problem> problems);
  std::vector<Problem> problems;
};

class Instance {
 public:
  // The monitor must outlive it. Throws Refusal.
  Instance(PluginConfig config, Monitor& monitor, uint32_t role = GRAFT_ROLE_NONE);
  Instance(Instance&&) noexcept;
  ~Instance();

  const Plugin& plugin() const { return *plugin_; }
  void* self() const { return self_; }
  // What a decoder declares; 0 for any other kind.
  uint32_t traits() const;

  template <class Table>
  const Table& table() const {
    return plugin_->table<Table>();
  }

 private:
  struct Context;

  const Plugin* plugin_;
  std::unique_ptr<Context> context_;
  void* self_ = nullptr;
};

}  // namespace graft::core
