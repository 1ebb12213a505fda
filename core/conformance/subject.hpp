// The plugin under check, and what holds for every call into it.
#pragma once

#include <optional>

#include "core/config/config.hpp"
#include "core/conformance/child.hpp"
#include "core/conformance/fence.hpp"
#include "core/plugin/instance.hpp"

namespace graft::core::conformance {

struct Outcome {
  graft_status status = GRAFT_OK;
  std::string message;
  std::vector<size_t> rejected;
  bool was_fenced_in = false;  // it tried I/O, which was refused

  bool is_clean() const { return status == GRAFT_OK && rejected.empty(); }
};

class Subject {
 public:
  // Without `given` settings, those that are required are made up, and the fence stays closed.
  Subject(const Plugin& plugin, const std::optional<Config>& given, Fence& fence, Reporter& reporter);

  const Plugin& plugin() const { return plugin_; }
  const Config& settings() const { return settings_; }
  bool has_real_settings() const { return has_real_settings_; }
  Arena arena() { return storage_.arena(); }
  void doing(std::string what) { reporter_.doing(std::move(what)); }

  // Makes an instance and destroys it, or has a preset translate. Gives the plugin's complaints, or the host's.
  std::vector<Problem> try_settings(const Config& settings);

  // Skips the check if made-up settings are refused.
  Instance create();
  void require_accepted(const std::vector<Problem>& problems) const;

  // `inputs` is how many the call may reject.
  Outcome call(size_t inputs, const std::function<graft_status(graft_call*)>& invoke, std::stop_token cancel = {});

  // For a call that has no bad input: if it fails for good, the settings or the target are at fault.
  void require_usable(const Outcome& outcome) const;
  // For one that has: bad data must not fail the task.
  void require_tolerant(const Outcome& outcome) const;

 private:
  const Plugin& plugin_;
  Config settings_;
  bool has_real_settings_;
  Fence& fence_;
  Reporter& reporter_;
  Monitor monitor_;
  ArenaStorage storage_;
};

// Asks for cancellation a moment after it is made.
class Canceller {
 public:
  Canceller();
  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
};

}  // namespace graft::core::conformance
