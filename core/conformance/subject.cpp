#include "core/conformance/subject.hpp"

#include <fmt/format.h>

#include <thread>

#include "core/base/text.hpp"
#include "core/config/offline.hpp"
#include "core/config/option_check.hpp"
#include "core/conformance/samples.hpp"
#include "core/conformance/well_formed.hpp"
#include "core/plugin/preset.hpp"

namespace graft::core::conformance {
namespace {

// The first choice, the minimum, or the example in "The server, such as https://host:8443."
std::string made_up(const graft_option& option) {
  if (option.choices != nullptr) return split_list(option.choices).at(0);
  if (option.type == GRAFT_OPTION_BOOLEAN) return "true";
  if (option.type == GRAFT_OPTION_INTEGER || option.type == GRAFT_OPTION_DURATION) {
    return option.minimum != nullptr ? option.minimum : "1";
  }
  const std::string example = example_of(option);
  const std::string word = example.substr(0, example.find(' '));
  return word.empty() ? std::string(sample_name) : word.substr(0, word.find_last_not_of(".,;") + 1);
}

Config made_up(const Plugin& plugin) {
  Config settings;
  for (const graft_option& option : plugin.options) {
    if ((option.flags & GRAFT_REQUIRED) != 0) settings[option.name] = made_up(option);
  }
  return settings;
}

uint32_t role_of(const Plugin& plugin) {
  if (plugin.declaration.kind != GRAFT_CONVERTER) return GRAFT_ROLE_NONE;
  return plugin.has(GRAFT_FOR_HEADERS) ? GRAFT_ROLE_HEADER : GRAFT_ROLE_VALUE;
}

// Empty if the plugin gave none.
std::string message_of(const CallFrame& frame) {
  try {
    frame.check(GRAFT_FATAL);
  } catch (const Error& error) {
    if (!std::string_view(error.what()).ends_with("and no message")) return error.what();
  }
  return "";
}

}  // namespace

Subject::Subject(const Plugin& plugin, const std::optional<Config>& given, Fence& fence, Reporter& reporter)
    : plugin_(plugin),
      settings_(given ? *given : made_up(plugin)),
      has_real_settings_(given.has_value()),
      fence_(fence),
      reporter_(reporter),
      monitor_({std::string(sample_name)}, {}, true) {}

std::vector<Problem> Subject::try_settings(const Config& settings) {
  OptionCheck check;
  const PluginConfig config{&plugin_, check.read(as_typed(settings), "", plugin_.options).all()};
  if (!check.problems().empty()) return check.problems();

  fence_.set_open(false);
  fence_.take_refusal();
  std::vector<Problem> complaints;
  try {
    if (plugin_.declaration.kind == GRAFT_PRESET) {
      complaints = translate(config, {{"topics", std::string(sample_name), "topics"}}).complaints;
    } else {
      const Instance instance(config, monitor_, role_of(plugin_));
    }
  } catch (const Refusal& refusal) {
    complaints = refusal.problems;
  }
  if (const char* refusal = fence_.take_refusal()) {
    throw std::runtime_error(fmt::format("it tried to {}, though validation creates instances too", refusal));
  }
  for (const Problem& complaint : complaints) require(!complaint.message.empty(), "it complained without a message");
  return complaints;
}

void Subject::require_accepted(const std::vector<Problem>& problems) const {
  if (problems.empty()) return;
  const std::string reason = Refusal(problems).what();
  if (has_real_settings_) throw std::runtime_error("it refuses the settings: " + reason);
  throw Skip("needs --config: " + reason);
}

Instance Subject::create() {
  doing("create");
  OptionCheck check;
  PluginConfig config{&plugin_, check.read(as_typed(settings_), "", plugin_.options).all()};
  require_accepted(check.problems());
  fence_.set_open(has_real_settings_);
  try {
    return {std::move(config), monitor_, role_of(plugin_)};
  } catch (const Refusal& refusal) {
    require_accepted(refusal.problems);
    throw;
  }
}

Outcome Subject::call(size_t inputs, const std::function<graft_status(graft_call*)>& invoke, std::stop_token cancel) {
  CallFrame frame(arena(), cancel);
  fence_.take_refusal();
  Outcome outcome{.status = invoke(frame.raw())};
  outcome.message = message_of(frame);
  outcome.was_fenced_in = fence_.take_refusal() != nullptr;
  require(outcome.status >= GRAFT_OK && outcome.status <= GRAFT_CANCELLED, "it returned an unknown status");
  require(outcome.status != GRAFT_CANCELLED || cancel.stop_requested(), "it returned GRAFT_CANCELLED unasked");
  require(outcome.status == GRAFT_OK || outcome.status == GRAFT_CANCELLED || !outcome.message.empty(),
          "it failed without saying why through `fail`");
  for (const auto& [index, status, message] : frame.rejections) {
    require(index < inputs, "it rejected an input that it was not given");
    require(status == GRAFT_BAD_RECORD || status == GRAFT_FLAKY,
            "it rejected an input with a status that is not for one");
    require(!message.empty(), "it rejected an input without a message");
    outcome.rejected.push_back(index);
    if (outcome.message.empty()) outcome.message = message;
  }
  require(!outcome.was_fenced_in || outcome.status != GRAFT_BAD_RECORD,
          "it took a target that is out of reach for a bad record, which would be skipped");
  return outcome;
}

void Subject::require_usable(const Outcome& outcome) const {
  if (outcome.status == GRAFT_OK) return;
  if (has_real_settings_) throw std::runtime_error(outcome.message);
  throw Skip("needs --config: " + outcome.message);
}

void Subject::require_tolerant(const Outcome& outcome) const {
  const bool is_about_data = outcome.status != GRAFT_FATAL && outcome.status != GRAFT_FENCED &&
                             (outcome.status != GRAFT_RETRY || !has_real_settings_);
  if (is_about_data || outcome.was_fenced_in) return;
  throw std::runtime_error("it stops the task, where bad data is GRAFT_BAD_RECORD: " + outcome.message);
}

Canceller::Canceller() {
  std::thread([source = source_] mutable {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    source.request_stop();
  }).detach();
}

}  // namespace graft::core::conformance
