#include "core/plugin/instance.hpp"

#include <algorithm>

namespace graft::core {
namespace {

std::string summary(const std::vector<Problem>& problems) {
  std::string text;
  for (const auto& [key, message] : problems) {
    text += text.empty() ? "" : "; ";
    text += key.empty() ? "" : key + ": ";
    text += message;
  }
  return text;
}

}  // namespace

Refusal::Refusal(std::vector<Problem> problems)
    : Error(GRAFT_FATAL, summary(problems)), problems(std::move(problems)) {}

// What the plugin may keep pointers to.
struct Instance::Context : graft_host {
  Context(std::vector<OwnedSetting> owned, Monitor& task_monitor, uint32_t converter_role)
      : graft_host{}, settings(std::move(owned)), raw(raw_settings(settings)), monitor(task_monitor) {
    struct_size = sizeof(graft_host);
    role = converter_role;
    task_id = monitor.id().task;
    task_count = monitor.id().task_count;
    connector = text(monitor.id().connector);
    log = [](const graft_host* self, int32_t level, Text message) noexcept {
      of(self).log(static_cast<Level>(std::clamp<int32_t>(level, GRAFT_LOG_DEBUG, GRAFT_LOG_ERROR)), view(message));
    };
    count = [](const graft_host* self, Text counter, int64_t amount) noexcept {
      of(self).count_for_plugin(view(counter), amount);
    };
    notice = [](const graft_host* self, Text id, Text message) noexcept { of(self).notice(view(id), view(message)); };
  }

  static Monitor& of(const graft_host* self) { return static_cast<const Context*>(self)->monitor; }

  std::vector<OwnedSetting> settings;
  std::vector<graft_setting> raw;
  Monitor& monitor;
};

Instance::Instance(PluginConfig config, Monitor& monitor, uint32_t role)
    : plugin_(config.plugin), context_(std::make_unique<Context>(std::move(config.settings), monitor, role)) {
  const graft_plugin& declaration = plugin_->declaration;
  if (declaration.create == nullptr) return;
  ArenaStorage storage;
  CallFrame call(storage.arena());
  try {
    call.check(declaration.create(context_.get(), call.raw(), {context_->raw.data(), context_->raw.size()}, &self_));
    if (call.complaints.empty()) return;
    if (declaration.destroy != nullptr) declaration.destroy(self_);
  } catch (const Error& error) {
    if (call.complaints.empty()) call.complaints.push_back({"", error.what()});
  }
  throw Refusal(std::move(call.complaints));
}

uint32_t Instance::traits() const {
  const auto* decoder = std::get_if<graft_decoder>(&plugin_->functions);
  return decoder != nullptr && decoder->traits != nullptr ? decoder->traits(self_) : 0;
}

Instance::Instance(Instance&&) noexcept = default;

Instance::~Instance() {
  if (context_ && plugin_->declaration.destroy != nullptr) plugin_->declaration.destroy(self_);
}

}  // namespace graft::core
