// Checks typed keys against declared options, and remembers enough to find the keys that nothing declares.
#pragma once

#include <graft/options.hpp>
#include <set>
#include <span>

#include "core/config/config.hpp"
#include "core/plugin/call_frame.hpp"
#include "core/plugin/plugin.hpp"

namespace graft::core {

// A value, and the key that the user typed for it: a preset or a topic's override gives it another one.
struct Typed {
  std::string value;
  std::string origin;
};
using TypedConfig = std::map<std::string, Typed, std::less<>>;

TypedConfig as_typed(const Config& config);

std::vector<graft_option> raw_options(const Options& options);
bool is_option_for(const graft_option& option, std::string_view key);

// Checked settings, as the host reads its own.
class Values {
 public:
  Values() = default;
  explicit Values(std::vector<OwnedSetting> settings) : settings_(std::move(settings)) {}

  const OwnedSetting* find(std::string_view key) const;
  std::string text(std::string_view key) const;
  bool boolean(std::string_view key) const { return text(key) == "true"; }
  int64_t integer(std::string_view key) const;
  Config under(std::string_view prefix) const;
  const std::vector<OwnedSetting>& all() const { return settings_; }

 private:
  std::vector<OwnedSetting> settings_;
};

struct Definition {
  std::string key;
  graft_option option;
};

class OptionCheck {
 public:
  // Reads the options that stand behind `prefix`. A wrong value is a problem, and gives way to the default.
  Values read(const TypedConfig& config, std::string_view prefix, std::span<const graft_option> options);
  Values read(const TypedConfig& config, std::string_view prefix, const Options& options) {
    return read(config, prefix, raw_options(options));
  }

  void complain(std::string key, std::string message);
  void complain_invalid(const std::string& key, std::string_view fault);
  void complain_missing(const std::string& key, std::string_view advice = {});
  // A preset's faults make native keys go missing that its user has never heard of.
  void overlook_missing_keys() { overlooks_missing_ = true; }
  void accept_all_under(const TypedConfig& config, std::string_view prefix);
  // Declares a key that stands for another, so that slips in it are found too.
  void declare(std::string key) { defined_.insert(std::move(key)); }

  // The keys that no read took. One that is a slip for a declared key is a problem instead.
  std::vector<std::string> unknown_keys(const Config& typed);

  const std::vector<Problem>& problems() const { return problems_; }
  const std::vector<Definition>& definitions() const { return definitions_; }

 private:
  std::vector<Problem> problems_;
  std::vector<Definition> definitions_;
  std::set<std::string> defined_;
  std::set<std::string> accepted_;
  bool overlooks_missing_ = false;
};

// One line for each problem.
std::string describe(const std::vector<Problem>& problems);

}  // namespace graft::core
