#include "core/config/secrets.hpp"

#include <fmt/format.h>
#include <yaml-cpp/binary.h>

#include "core/base/text.hpp"
#include "core/config/jaas.hpp"

namespace graft::core {
namespace {

using Parts = std::vector<std::string_view>;

// api_key and api-key count as api.key.
bool ends_with_any(std::string_view key, std::initializer_list<std::string_view> endings) {
  std::string plain = lower(key);
  std::ranges::replace_if(plain, [](char letter) { return letter == '_' || letter == '-'; }, '.');
  return std::ranges::any_of(endings, [&](std::string_view ending) { return plain.ends_with(ending); });
}

bool sounds_secret(std::string_view name) {
  return ends_with_any(name, {"password",     "passwd",      "pwd",          "passphrase", "secret",
                              "token",        "credentials", "ticket",       "apikey",     "accesskey",
                              "secretkey",    "jaas.config", "user.info",    "api.key",    "access.key",
                              "secret.key",   "private.key", "keystore.key", "key.pem",    "oauthbearer.config",
                              "authorization"});
}

// What follows each ://, up to the next URL. An address may lack its scheme, and may have blanks in its password.
Parts urls_in(std::string_view value, bool is_address) {
  Parts urls;
  if (is_address && !value.contains("://")) urls.push_back(value);
  for (size_t start = value.find("://"); start != std::string_view::npos; start = value.find("://")) {
    value.remove_prefix(start + 3);
    std::string_view url = value.substr(0, value.find("://"));
    if (url.size() < value.size()) url = url.substr(0, url.rfind(','));
    urls.push_back(is_address ? url : url.substr(0, url.find_first_of(" \t\r\n")));
  }
  return urls;
}

void add_secret_parameters(std::string_view url, Parts& parts) {
  for (size_t start = url.find('?'); start != std::string_view::npos; start = url.find('&')) {
    url.remove_prefix(start + 1);
    const std::string_view parameter = url.substr(0, url.find_first_of("&'\""));
    const std::string_view name = parameter.substr(0, parameter.find('='));
    const bool is_secret =
        sounds_secret(name) ||
        ends_with_any(name, {"key", "pass", "auth", "code", "sig", "signature", "credential", "mechanismproperties"});
    if (is_secret && parameter.size() > name.size() + 1) parts.push_back(parameter.substr(name.size() + 1));
  }
}

// In their order: of scheme://user:password@host?token=x, `user:password` and `x`.
Parts secret_parts(std::string_view value, bool is_address) {
  Parts parts;
  for (std::string_view url : urls_in(value, is_address)) {
    // People do not escape passwords, so one runs to the last @. If that is in the query, all of it is hidden.
    if (const size_t at = url.rfind('@'); at != std::string_view::npos && at > 0) {
      const bool is_in_query = url.find('=', url.find('?')) < at;
      parts.push_back(is_in_query ? url : url.substr(0, at));
      url.remove_prefix(parts.back().size());
    }
    add_secret_parameters(url, parts);
  }
  return parts;
}

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (; !text.empty(); text.remove_prefix(1)) {
    auto byte = static_cast<uint8_t>(text[0]);
    const std::string_view digits = text.substr(1, 2);
    uint8_t spelt = 0;
    if (byte == '%' && std::from_chars(digits.begin(), digits.end(), spelt, 16).ptr == digits.begin() + 2) {
      byte = spelt;
      text.remove_prefix(2);
    }
    plain += static_cast<char>(byte);
  }
  return plain;
}

// The forms in which a server may quote `user:password`.
std::array<std::string, 3> forms_of_login(std::string_view login) {
  return {std::string(login), std::string(login.substr(login.find(':') + 1)),
          YAML::EncodeBase64(reinterpret_cast<const unsigned char*>(login.data()), login.size())};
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

bool Secrets::is_secret(std::string_view key) const { return is_declared(key, GRAFT_SECRET) || sounds_secret(key); }

bool Secrets::is_address(std::string_view key) const {
  // A plugin's name counts, since another plugin may send the secret elsewhere. So does who may pass for the server.
  return is_declared(key, GRAFT_ADDRESS) || key == "source" ||
         ends_with_any(
             key, {"url", "urls", "uri", "endpoint", "host", "hostname", ".port", "proxy", "servers", "broker.list",
                   "connector.class", "sink", "security.protocol", "truststore.location", "truststore.certificates",
                   ".ca.location", ".ca.pem", "identification.algorithm", "certificate.verification"});
}

Config Secrets::with_masks(const Config& config) const {
  Config shown;
  for (const auto& [key, value] : config) {
    std::string& masked = shown[key];
    if (is_secret(key)) {
      masked = providers_.is_only_references(value) ? value : mask;
      continue;
    }
    const char* copied = value.data();
    for (const std::string_view part : secret_parts(value, is_address(key))) {
      const std::string_view password = part.substr(part.find(':') + 1);
      const bool is_reference =
          providers_.is_only_references(part) || (!password.empty() && providers_.is_only_references(password));
      masked.append(copied, part.data()).append(is_reference ? part : mask);
      copied = part.end();
    }
    masked.append(copied, value.data() + value.size());
  }
  return shown;
}

Config Secrets::addresses(const Config& config) const {
  Config found = config;
  std::erase_if(found, [&](const auto& entry) { return !is_address(entry.first); });
  return found;
}

std::vector<Problem> Secrets::unmask(Config& sent, const Config& stored) const {
  const Config shown = with_masks(stored);
  // What was sent is not masked for this: a new address can hide in what a mask would cover.
  const bool keeps_addresses = addresses(sent) == addresses(shown);
  std::vector<Problem> problems;
  for (auto& [key, value] : sent) {
    const bool is_as_shown = value == value_or(shown, key);
    const bool is_mask = is_secret(key) ? trim(value) == mask
                                        : (is_as_shown && value != value_or(stored, key)) ||
                                              std::ranges::contains(secret_parts(value, is_address(key)), mask);
    if (!is_mask) continue;
    if (keeps_addresses && is_as_shown) {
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
  const auto add_client = [&](std::string_view id, std::string_view secret) {
    if (!secret.empty()) std::ranges::for_each(forms_of_login(fmt::format("{}:{}", trim(id), trim(secret))), add);
  };
  for (const auto& [key, value] : resolved) {
    if (is_secret(key)) {
      const std::string_view secret = trim(value);
      add(secret);
      if (ends_with_any(key, {"user.info"})) std::ranges::for_each(forms_of_login(secret), add);
      if (ends_with_any(key, {"token"})) std::ranges::for_each(split_list(secret), add);
      if (ends_with_any(key, {"authorization"})) add(secret.substr(secret.find(' ') + 1));
    }
    if (key.ends_with("client.secret")) add_client(value_or(resolved, key.substr(0, key.rfind('.')) + ".id"), value);
    const Config login = login_options(key, value);
    add_client(value_or(login, "clientId"), value_or(login, "clientSecret"));
    for (const auto& [name, option] : login) {
      if (is_secret(name)) add(option);
    }
    for (const std::string_view part : secret_parts(value, is_address(key))) {
      std::ranges::for_each(forms_of_login(part), add);
      if (part.contains('%')) std::ranges::for_each(forms_of_login(percent_decoded(part)), add);
      Parts within;
      add_secret_parameters(part, within);
      std::ranges::for_each(within, add);
    }
  }
  return redactor;
}

}  // namespace graft::core
