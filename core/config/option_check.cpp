#include "core/config/option_check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <stdexcept>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

// 1500, or units as in 1m30s.
std::optional<int64_t> parse_duration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, int64_t>, 5> units{
      {{"ms", 1}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}, {"d", 86'400'000}}};
  if (const auto millis = parse_integer(text)) return millis;
  int64_t total = 0;
  while (!text.empty()) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    text = trim(text.substr(digits.size()));
    const auto* const unit =
        std::ranges::find_if(units, [&](const auto& each) { return text.starts_with(each.first); });
    const auto amount = parse_integer(digits);
    int64_t millis = 0;
    if (!amount || unit == units.end() || __builtin_mul_overflow(*amount, unit->second, &millis) ||
        __builtin_add_overflow(total, millis, &total)) {
      return std::nullopt;
    }
    text = trim(text.substr(unit->first.size()));
  }
  return total;
}

std::string one_of(std::string_view choices, std::string_view value) {
  const std::vector<std::string> allowed = split_list(choices);
  for (const std::string& choice : allowed) {
    if (lower(choice) == lower(value)) return choice;
  }
  throw std::invalid_argument(
      fmt::format("expected one of {}.{}", fmt::join(allowed, ", "), suggestion(value, allowed)));
}

std::string in_range(const graft_option& option, std::optional<int64_t> number, const char* expectation) {
  if (!number) throw std::invalid_argument(expectation);
  if (option.minimum != nullptr && number < parse_duration(option.minimum)) {
    throw std::invalid_argument(fmt::format("expected at least {}.", option.minimum));
  }
  return std::to_string(*number);
}

std::string normalised(const graft_option& option, std::string_view value) {
  switch (option.type) {
    case GRAFT_OPTION_BOOLEAN:
      return one_of("true,false", value);
    case GRAFT_OPTION_INTEGER:
      return in_range(option, parse_integer(value), "expected a whole number.");
    case GRAFT_OPTION_DURATION:
      return in_range(option, parse_duration(lower(value)), "expected milliseconds, or a duration such as 1m30s.");
    case GRAFT_OPTION_LIST: {
      std::vector<std::string> items = split_list(value);
      if (option.choices != nullptr) {
        for (std::string& item : items) item = one_of(option.choices, item);
      }
      return fmt::to_string(fmt::join(items, ","));
    }
    default:
      return option.choices != nullptr ? one_of(option.choices, value) : std::string(value);
  }
}

// Blank text or an empty list is a value. A blank of any other type, or where one is required, is no value.
bool is_unset(const graft_option& option, std::string_view value) {
  const bool is_free_text = option.type == GRAFT_OPTION_TEXT && option.choices == nullptr;
  return value.empty() && ((option.flags & GRAFT_REQUIRED) != 0 || !(is_free_text || option.type == GRAFT_OPTION_LIST));
}

bool is_wildcard(const graft_option& option) { return std::string_view(option.name).ends_with('*'); }

// A key is its exact option's, else that of the longest wildcard.
const graft_option* option_for(std::span<const graft_option> options, std::string_view key) {
  const graft_option* best = nullptr;
  for (const graft_option& option : options) {
    if (!is_option_for(option, key)) continue;
    if (!is_wildcard(option)) return &option;
    if (best == nullptr || std::string_view(option.name).size() > std::string_view(best->name).size()) best = &option;
  }
  return best;
}

}  // namespace

TypedConfig as_typed(const Config& config) {
  TypedConfig typed;
  for (const auto& [key, value] : config) typed.emplace(key, Typed{value, key});
  return typed;
}

std::vector<graft_option> raw_options(const Options& options) {
  std::vector<graft_option> raw;
  for (const Option& option : options) raw.push_back(option.raw());
  return raw;
}

bool is_option_for(const graft_option& option, std::string_view key) {
  const std::string_view name = option.name;
  if (!is_wildcard(option)) return key == name;
  return key.size() >= name.size() && key.starts_with(name.substr(0, name.size() - 1));
}

const OwnedSetting* Values::find(std::string_view key) const {
  const auto found = std::ranges::find(settings_, key, &OwnedSetting::key);
  return found == settings_.end() ? nullptr : &*found;
}

std::string Values::text(std::string_view key) const {
  const OwnedSetting* setting = find(key);
  return setting != nullptr ? setting->value : "";
}

int64_t Values::integer(std::string_view key) const { return parse_integer(text(key)).value_or(0); }

Config Values::under(std::string_view prefix) const {
  Config config;
  for (const OwnedSetting& setting : settings_) config.emplace(setting.key, setting.value);
  return core::under(config, prefix);
}

Values OptionCheck::read(const TypedConfig& config, std::string_view prefix, std::span<const graft_option> options) {
  std::vector<OwnedSetting> settings;
  std::set<const graft_option*> given;
  std::set<const graft_option*> valid;
  for (auto entry = config.lower_bound(prefix); entry != config.end() && entry->first.starts_with(prefix); ++entry) {
    const std::string name = entry->first.substr(prefix.size());
    const graft_option* option = option_for(options, name);
    if (option == nullptr) continue;
    const std::string& origin = entry->second.origin;
    const std::string_view value = trim(entry->second.value);
    accepted_.insert({entry->first, origin});
    if (is_unset(*option, value)) continue;
    given.insert(option);
    try {
      settings.push_back({name, normalised(*option, value), origin});
      valid.insert(option);
    } catch (const std::invalid_argument& error) {
      const std::string shown = (option->flags & GRAFT_SECRET) != 0 ? "" : fmt::format(" \"{}\"", value);
      complain(origin, fmt::format("Invalid value{} for configuration \"{}\": {}", shown, origin, error.what()));
    }
  }
  for (const graft_option& option : options) {
    const std::string key = std::string(prefix) + option.name;
    if (defined_.insert(key).second) definitions_.push_back({key, option});
    if (valid.contains(&option) || is_wildcard(option)) continue;
    if (option.fallback != nullptr) {
      const std::string_view fallback = option.fallback;
      if (!is_unset(option, fallback)) settings.push_back({option.name, normalised(option, fallback), std::nullopt});
    } else if (!given.contains(&option) && (option.flags & (GRAFT_REQUIRED | GRAFT_PER_TOPIC)) == GRAFT_REQUIRED) {
      complain_missing(key);
    }
  }
  return Values(std::move(settings));
}

void OptionCheck::complain(std::string key, std::string message) {
  Problem problem{std::move(key), std::move(message)};
  if (!std::ranges::contains(problems_, problem)) problems_.push_back(std::move(problem));
}

void OptionCheck::complain_invalid(const std::string& key, std::string_view fault) {
  complain(key, fmt::format("Invalid configuration \"{}\": {}", key, fault));
}

void OptionCheck::complain_missing(const std::string& key, std::string_view advice) {
  if (overlooks_missing_) return;
  complain(key, fmt::format("Missing required configuration \"{}\" which has no default value.{}{}", key,
                            advice.empty() ? "" : " ", advice));
}

void OptionCheck::accept_all_under(const TypedConfig& config, std::string_view prefix) {
  for (const auto& [key, typed] : config) {
    if (key.starts_with(prefix)) accepted_.insert({key, typed.origin});
  }
}

std::vector<std::string> OptionCheck::unknown_keys(const Config& typed) {
  const std::vector<std::string> declared(defined_.begin(), defined_.end());
  std::vector<std::string> unknown;
  for (const auto& [key, value] : typed) {
    if (accepted_.contains(key)) continue;
    if (const auto near = near_spelling(key, declared); near && !typed.contains(*near) && !defined_.contains(key)) {
      complain(key, fmt::format("Unknown configuration \"{}\". Did you mean \"{}\"?", key, *near));
    } else {
      unknown.push_back(key);
    }
  }
  return unknown;
}

std::string describe(const std::vector<Problem>& problems) {
  std::string lines;
  for (const Problem& problem : problems) lines += printable(problem.message) + "\n";
  return lines;
}

}  // namespace graft::core
