// Calls a preset, which has no instance.
#pragma once

#include "core/plugin/call_frame.hpp"
#include "core/plugin/plugin.hpp"

namespace graft::core {

struct Translated {
  std::vector<OwnedSetting> native;
  std::vector<Problem> complaints;
};

Translated translate(const PluginConfig& preset, const std::vector<OwnedSetting>& common);

}  // namespace graft::core
