#include "core/config/client_checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/config/client_security.hpp"

namespace graft::core {
namespace {

// librdkafka's keys that load a library, run a command, serve a port, write files, or send a file or the machine's
// identity to an address.
bool is_for_worker_alone(std::string_view key) {
  constexpr std::array prefixes{"plugin.", "ssl.engine.",   "ssl.providers",       "sasl.kerberos.",
                                "test.",   "offset.store.", "topic.offset.store.", "sasl.oauthbearer.metadata."};
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return key.starts_with(prefix); }) ||
         (key.starts_with("sasl.oauthbearer.") && key.ends_with(".file"));
}

bool is_address(std::string_view key) {
  return key == "bootstrap.servers" || key == "metadata.broker.list" || key == "sasl.oauthbearer.token.endpoint.url";
}

// Whoever may create a connector could otherwise have it sent to a server of their own.
bool inherits_secret(const Config& inherited, const Config& overrides) {
  constexpr std::array secrets{"sasl.jaas.config", "sasl.password", "sasl.oauthbearer.client.secret",
                               "sasl.oauthbearer.client.credentials.client.secret"};
  return std::ranges::any_of(
      secrets, [&](const char* key) { return !value_or(inherited, key).empty() && !overrides.contains(key); });
}

}  // namespace

std::vector<std::string> check_worker_client(const Config& client, const std::string& prefix, const Config& typed,
                                             OptionCheck& check) {
  try {
    return read_client_security(client).ignored;
  } catch (const tls::KeyError& error) {
    check.complain_invalid(typed.contains(prefix + error.key) ? prefix + error.key : error.key, error.what());
    return {};
  }
}

void check_overrides(const Config& inherited, const Values& settings, const std::string& prefix, OptionCheck& check) {
  const Config overrides = settings.under(prefix);
  const auto complain = [&](const std::string& key, std::string_view fault) {
    check.complain_invalid(*settings.find(prefix + key)->origin, fault);
  };
  std::string security_key;
  std::string moved_address;
  bool is_refused = false;
  for (const auto& [key, value] : overrides) {
    // C would end the text there, and read another key or value than the one that was checked.
    if (key.contains('\0') || value.contains('\0')) {
      complain(key, "it may not hold a NUL character.");
      is_refused = true;
    } else if (is_for_worker_alone(key)) {
      complain(key, "it can run code or reach the worker's files, so only the worker's file may set it.");
      is_refused = true;
    } else if (is_address(key) && value != value_or(inherited, key)) {
      moved_address = key;
    }
    if (is_security_key(key)) security_key = key;
  }
  if (is_refused || (security_key.empty() && moved_address.empty())) return;
  try {
    const Config native = read_client_security(overlaid(inherited, overrides)).native;
    const bool sends_secret = native.contains("sasl.password") || native.contains("sasl.oauthbearer.client.secret");
    if (!moved_address.empty() && sends_secret && inherits_secret(inherited, overrides)) {
      complain(moved_address, "the worker's Kafka password is not sent to another address; override it too.");
    }
  } catch (const tls::KeyError& error) {
    if (overrides.contains(error.key)) {
      complain(error.key, error.what());
    } else {
      complain(security_key.empty() ? moved_address : security_key, fmt::format("see {}: {}", error.key, error.what()));
    }
  }
}

}  // namespace graft::core
