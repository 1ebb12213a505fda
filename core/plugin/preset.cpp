#include "core/plugin/preset.hpp"

namespace graft::core {

Translated translate(const PluginConfig& preset, const std::vector<OwnedSetting>& common) {
  const auto own = raw_settings(preset.settings);
  const auto shared = raw_settings(common);
  ArenaStorage storage;
  CallFrame call(storage.arena());
  Translated translated;
  try {
    graft_settings native{};
    call.check(preset.plugin->table<graft_preset>().translate(call.raw(), {own.data(), own.size()},
                                                              {shared.data(), shared.size()}, &native));
    for (const auto& [key, value, origin] : std::span(native.items, native.count)) {
      translated.native.push_back(
          {std::string(view(key)), std::string(view(value)), std::string(view(origin.size > 0 ? origin : key))});
    }
  } catch (const Error& error) {
    call.complaints.push_back({"", error.what()});
  }
  translated.complaints = std::move(call.complaints);
  return translated;
}

}  // namespace graft::core
