#include "core/config/secrets.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/config/jaas.hpp"

namespace graft::core {
namespace {

bool ends_with_any(std::string_view key, std::initializer_list<std::string_view> endings) {
  const std::string lowered = lower(key);
  return std::ranges::any_of(endings, [&](std::string_view ending) { return lowered.ends_with(ending); });
}

// Each `user:password` of scheme://user:password@host. People do not escape passwords, so it runs to the last @.
std::vector<std::string_view> user_parts(std::string_view value) {
  std::vector<std::string_view> parts;
  for (size_t start = value.find("://"); start != std::string_view::npos; start = value.find("://")) {
    value.remove_prefix(start + 3);
    const std::string_view url = value.substr(0, value.find("://"));
    const size_t at = url.substr(0, url.find_first_of(" \t\r\n")).rfind('@');
    if (at != std::string_view::npos && at > 0) parts.push_back(url.substr(0, at));
  }
  return parts;
}

Config login_options(std::string_view key, std::string_view value) {
  try {
    return key.ends_with("jaas.config") ? parse_jaas(value).options : Config();
  } catch (const std::invalid_argument&) {
    // No client is made from it, so its parts cannot come back in a message.
    return {};
  }
}

}  // namespace

Secrets::Secrets(const Registry& registry, Providers providers, bool masks_replies)
    : providers_(std::move(providers)), masks_replies_(masks_replies) {
  for (const Plugin& plugin : registry.all()) {
    std::ranges::copy_if(plugin.options, std::back_inserter(declared_), [](const graft_option& option) {
      return (option.flags & (GRAFT_SECRET | GRAFT_ADDRESS)) != 0;
    });
  }
}

// By any plugin and behind any prefix, so that a config that does not validate is masked too.
bool Secrets::is_declared(std::string_view key, uint32_t flag) const {
  const auto matches = [&](const graft_option& option) {
    return (option.flags & flag) != 0 && is_option_for(option, key);
  };
  while (std::ranges::none_of(declared_, matches)) {
    if (!key.contains('.')) return false;
    key.remove_prefix(key.find('.') + 1);
  }
  return true;
}

bool Secrets::is_secret(std::string_view key) const {
  return is_declared(key, GRAFT_SECRET) ||
         ends_with_any(key, {"password", "passwd", "passphrase", "secret", "token", "credentials", "ticket", "apikey",
                             "jaas.config", "user.info", "api.key", "access.key", "secret.key", "private.key",
                             "keystore.key", "key.pem", "oauthbearer.config", "authorization"});
}

bool Secrets::is_address(std::string_view key) const {
  // A plugin's name counts, since another plugin may send the secret elsewhere.
  return is_declared(key, GRAFT_ADDRESS) || key == "source" ||
         ends_with_any(key, {"url", "urls", "uri", "endpoint", "host", "hostname", ".port", "servers", "broker.list",
                             "connector.class", "sink"});
}

Config Secrets::with_masks(const Config& config) const {
  Config shown = config;
  for (auto& [key, value] : shown) {
    if (is_secret(key)) {
      if (!providers_.is_only_references(value)) value = mask;
      continue;
    }
    const std::string& typed = config.at(key);
    std::vector<std::string_view> parts = user_parts(typed);
    std::ranges::reverse(parts);
    for (const std::string_view part : parts) {
      const bool is_reference =
          providers_.is_only_references(part) || providers_.is_only_references(part.substr(part.find(':') + 1));
      if (!is_reference) value.replace(part.data() - typed.data(), part.size(), mask);
    }
  }
  return shown;
}

Config Secrets::addresses(const Config& config) const {
  Config found = with_masks(config);
  std::erase_if(found, [&](const auto& entry) { return !is_address(entry.first); });
  return found;
}

std::vector<Problem> Secrets::unmask(Config& sent, const Config& stored) const {
  const Config shown = with_masks(stored);
  const bool keeps_addresses = addresses(sent) == addresses(stored);
  std::vector<Problem> problems;
  for (auto& [key, value] : sent) {
    const bool is_mask = is_secret(key) ? trim(value) == mask : std::ranges::contains(user_parts(value), mask);
    if (!is_mask) continue;
    if (keeps_addresses && value == value_or(shown, key)) {
      value = stored.at(key);
    } else {
      problems.push_back(
          {key, fmt::format("Configuration \"{}\" holds the mask {}, and {}. Send the secret itself.", key, mask,
                            stored.contains(key) ? "an address has changed" : "no secret is stored for it")});
    }
  }
  return problems;
}

Redactor Secrets::redactor(const Config& resolved) const {
  Redactor redactor;
  const auto add = [&](std::string_view secret) {
    // A word of the keys, such as "password", is on show anyway, and messages need it.
    if (std::ranges::none_of(resolved, [&](const auto& entry) { return entry.first.contains(secret); })) {
      redactor.add(secret);
    }
  };
  for (const auto& [key, value] : resolved) {
    if (is_secret(key)) add(trim(value));
    for (const auto& [name, option] : login_options(key, value)) {
      if (is_secret(name)) add(option);
    }
    for (const std::string_view part : user_parts(value)) {
      add(part);
      add(part.substr(part.find(':') + 1));
    }
  }
  return redactor;
}

}  // namespace graft::core
