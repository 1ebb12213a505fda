// Declaring a plugin's options, and reading the values that the host has checked against them.
#pragma once

#include <charconv>
#include <span>
#include <string_view>
#include <vector>

#include "call.hpp"

namespace graft {

class Option {
  // Before its callers: Clang evaluates a template only if it is defined where it is first used.
  template <class T>
  constexpr Option with(T graft_option::* field, T value) const {
    Option changed = *this;
    changed.raw_.*field = value;
    return changed;
  }

 public:
  static constexpr Option text(const char* name, const char* doc) { return {name, doc, GRAFT_OPTION_TEXT}; }
  static constexpr Option boolean(const char* name, const char* doc) { return {name, doc, GRAFT_OPTION_BOOLEAN}; }
  static constexpr Option integer(const char* name, const char* doc) { return {name, doc, GRAFT_OPTION_INTEGER}; }
  static constexpr Option duration(const char* name, const char* doc) { return {name, doc, GRAFT_OPTION_DURATION}; }
  static constexpr Option list(const char* name, const char* doc) { return {name, doc, GRAFT_OPTION_LIST}; }

  constexpr Option fallback(const char* value) const { return with(&graft_option::fallback, value); }
  constexpr Option choices(const char* values) const { return with(&graft_option::choices, values); }
  constexpr Option minimum(const char* value) const { return with(&graft_option::minimum, value); }
  constexpr Option required() const { return flagged(GRAFT_REQUIRED); }
  constexpr Option secret() const { return flagged(GRAFT_SECRET); }
  constexpr Option address() const { return flagged(GRAFT_ADDRESS); }
  constexpr Option per_topic() const { return flagged(GRAFT_PER_TOPIC); }

  constexpr const graft_option& raw() const { return raw_; }

 private:
  constexpr Option(const char* name, const char* doc, uint32_t type)
      : raw_{name, doc, type, 0, nullptr, nullptr, nullptr} {}

  constexpr Option flagged(uint32_t flag) const { return with(&graft_option::flags, raw_.flags | flag); }

  graft_option raw_;
};

using Options = std::vector<Option>;
using Setting = graft_setting;

// The texts stay valid for the life of the instance. An option without a value reads as empty, false or 0.
class Settings {
 public:
  Settings(graft_settings raw, Call call) : all_(raw.items, raw.count), call_(call) {}

  std::span<const Setting> all() const { return all_; }

  const Setting* find(std::string_view key) const {
    for (const Setting& setting : all_) {
      if (view(setting.key) == key) return &setting;
    }
    return nullptr;
  }

  // False for a default.
  bool is_set(std::string_view key) const {
    const Setting* setting = find(key);
    return setting != nullptr && !is_absent(setting->origin);
  }

  std::string_view text(std::string_view key) const {
    const Setting* setting = find(key);
    return setting != nullptr ? view(setting->value) : std::string_view("");
  }

  bool boolean(std::string_view key) const { return text(key) == "true"; }

  // Also a duration, in milliseconds.
  int64_t integer(std::string_view key) const {
    const std::string_view digits = text(key);
    int64_t number = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return number;
  }

  std::vector<std::string_view> list(std::string_view key) const {
    std::vector<std::string_view> parts;
    for (std::string_view rest = text(key); !rest.empty();) {
      parts.push_back(rest.substr(0, rest.find(',')));
      rest.remove_prefix(std::min(rest.size(), parts.back().size() + 1));
    }
    return parts;
  }

  // Refuses the config. Only while the instance is being made; go on, so that every fault is reported at once.
  void complain(std::string_view key, std::string_view message) const { call_.complain(key, message); }

 private:
  std::span<const Setting> all_;
  Call call_;
};

}  // namespace graft
