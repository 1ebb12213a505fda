#include "tests/unit/support/harness.hpp"

#include "core/plugin/preset.hpp"

namespace graft::test {
namespace {

core::PluginConfig checked(const core::Plugin& plugin, const core::Config& config) {
  core::OptionCheck check;
  const core::Values values = check.read(core::as_typed(config), "", plugin.options);
  for (const std::string& key : check.unknown_keys(config)) check.complain(key, "unknown option");
  if (!check.problems().empty()) throw core::Refusal(check.problems());
  return {&plugin, values.all()};
}

}  // namespace

Harness::Harness(const graft_plugin* declared, const core::Config& config, uint32_t role)
    : plugin_(*declared), instance_(checked(plugin_, config), monitor_, role) {}

core::Config translate(const graft_plugin* preset, const core::Config& own, const core::Config& common) {
  const core::Plugin plugin(*preset);
  std::vector<core::OwnedSetting> common_settings;
  for (const auto& [key, value] : common) common_settings.push_back({key, value, key});
  const core::Translated translated = core::translate(checked(plugin, own), common_settings);
  if (!translated.complaints.empty()) throw core::Refusal(translated.complaints);
  core::Config native;
  for (const core::OwnedSetting& setting : translated.native) native[setting.key] = setting.value;
  return native;
}

}  // namespace graft::test
