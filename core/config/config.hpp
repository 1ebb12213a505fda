#pragma once

#include <map>
#include <string>
#include <string_view>

namespace graft::core {

// Kafka Connect's flat form, in which every value is text.
using Config = std::map<std::string, std::string, std::less<>>;

// The keys that start with `prefix`, without it.
inline Config under(const Config& config, std::string_view prefix) {
  Config inner;
  for (auto entry = config.lower_bound(prefix); entry != config.end() && entry->first.starts_with(prefix); ++entry) {
    inner.emplace(entry->first.substr(prefix.size()), entry->second);
  }
  return inner;
}

inline std::string value_or(const Config& config, std::string_view key, std::string_view fallback = "") {
  const auto found = config.find(key);
  return found == config.end() ? std::string(fallback) : found->second;
}

// `base` with the values of `overrides` laid over it.
inline Config overlaid(Config base, Config overrides) {
  overrides.merge(base);
  return overrides;
}

}  // namespace graft::core
