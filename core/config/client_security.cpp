#include "core/config/client_security.hpp"

#include <algorithm>
#include <filesystem>

#include "common/tls/protocols.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/config/security_keys.hpp"

namespace graft::core {
namespace {

using tls::KeyError;

// Keys that may be left unread: the protocol or mechanism has no use for them, or they only tune Java's client.
const std::vector<std::string>& known_keys() {
  static const std::vector<std::string> all = [] {
    std::vector<std::string> keys = split_list(
        "security.protocol, security.providers, ssl.protocol, ssl.enabled.protocols, ssl.cipher.suites, ssl.provider,"
        "ssl.providers, ssl.client.auth, ssl.keymanager.algorithm, ssl.trustmanager.algorithm,"
        "ssl.secure.random.implementation, ssl.ca.location, ssl.ca.pem, ssl.certificate.location, ssl.certificate.pem,"
        "ssl.key.location, ssl.key.pem, ssl.crl.location, ssl.curves.list, ssl.sigalgs.list, ssl.engine.factory.class,"
        "ssl.engine.location, ssl.engine.id, enable.ssl.certificate.verification, https.ca.location, https.ca.pem,"
        "sasl.mechanism, sasl.mechanisms, sasl.jaas.config, sasl.username, sasl.password,"
        "sasl.client.callback.handler.class, enable.sasl.oauthbearer.unsecure.jwt");
    keys.insert(keys.end(), tls::ssl_keys.begin(), tls::ssl_keys.end());
    return keys;
  }();
  return all;
}

bool is_known(const std::string& key) {
  return std::ranges::contains(known_keys(), key) || key.starts_with("sasl.login.") ||
         key.starts_with("sasl.kerberos.") || key.starts_with("sasl.oauthbearer.");
}

// librdkafka's names for the stores become Java's, so that their faults are found as early, and worded alike.
tls::Pems read_stores(Config& keys) {
  constexpr std::array<std::array<std::string_view, 2>, 6> aliases{
      {{"ssl.ca.location", "ssl.truststore.location"},
       {"ssl.ca.pem", "ssl.truststore.certificates"},
       {"ssl.certificate.location", "ssl.keystore.certificate.chain"},
       {"ssl.certificate.pem", "ssl.keystore.certificate.chain"},
       {"ssl.key.location", "ssl.keystore.key"},
       {"ssl.key.pem", "ssl.keystore.key"}}};
  Config stores;
  Config typed_as;
  for (const std::string_view key : tls::ssl_keys) {
    if (keys.contains(key)) stores.emplace(key, take(keys, key));
  }
  for (const auto& [alias, key] : aliases) {
    if (!keys.contains(alias)) continue;
    std::string value = take(keys, alias);
    try {
      if (alias.ends_with(".location") && !key.ends_with(".location")) {
        require_regular_file(value);
        value = read_file(value);
      }
    } catch (const std::system_error& error) {
      throw KeyError(alias, std::string(error.what()) + ".");
    }
    if (!stores.emplace(key, value).second) {
      throw KeyError(alias, value_or(typed_as, key, key) + " is set too; keep one of them.");
    }
    typed_as.emplace(key, alias);
  }
  try {
    return tls::read_ssl_keys(stores);
  } catch (const KeyError& error) {
    throw KeyError(value_or(typed_as, error.key, error.key), error.what());
  }
}

// librdkafka has no keys for versions, nor for the suites of TLS 1.3.
void read_protocols(Config& keys, ClientSecurity& security) {
  const std::string suites = take(keys, "ssl.cipher.suites");
  const std::string versions = take(keys, "ssl.enabled.protocols");
  const tls::Protocols protocols = tls::read_protocols(versions, suites);
  constexpr std::array always_offered{"TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256",
                                      "TLS_AES_128_GCM_SHA256"};
  const bool is_openssl_list = suites == protocols.suites_1_2;
  if (!is_openssl_list &&
      !std::ranges::all_of(always_offered, [&](const char* suite) { return suites.contains(suite); })) {
    throw KeyError("ssl.cipher.suites",
                   "the suites of TLS 1.3 cannot be turned off; add TLS_AES_256_GCM_SHA384, "
                   "TLS_CHACHA20_POLY1305_SHA256 and TLS_AES_128_GCM_SHA256.");
  }
  if (!protocols.has_1_3) security.ignored.emplace_back("ssl.enabled.protocols (TLS 1.3 is offered too)");
  // A suite that needs a shared key is never offered, which leaves TLS 1.2 without any.
  const std::string list = protocols.has_1_2 ? protocols.suites_1_2 : "PSK-AES256-GCM-SHA384";
  if (!list.empty()) security.native["ssl.cipher.suites"] = list;
}

}  // namespace

void pass_on(Config& keys, std::initializer_list<std::string_view> names, ClientSecurity& security) {
  for (const std::string_view name : names) {
    if (!keys.contains(name)) continue;
    const std::string& value = security.native[std::string(name)] = take(keys, name);
    std::error_code unused;
    const bool is_path = (name.ends_with(".location") && value != "probe") || name.ends_with(".file");
    if (is_path && !std::filesystem::exists(value, unused)) throw KeyError(name, "there is no file " + value + ".");
  }
}

void refuse_java_code(const Config& keys, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (keys.contains(name)) throw KeyError(name, "it names Java code, which cannot run here.");
  }
}

void read_tls(Config& keys, ClientSecurity& security) {
  refuse_java_code(keys, {"ssl.engine.factory.class", "ssl.provider"});
  for (const char* key : {"ssl.keymanager.algorithm", "ssl.trustmanager.algorithm"}) {
    const std::string algorithm = lower(value_or(keys, key, "PKIX"));
    if (algorithm != "pkix" && algorithm != "sunx509") refuse_java_code(keys, {key});
  }
  std::error_code unused;
  const std::string authorities = value_or(keys, "ssl.ca.location");
  if (authorities == "probe" || std::filesystem::is_directory(authorities, unused)) {
    pass_on(keys, {"ssl.ca.location"}, security);
  }
  const tls::Pems pems = read_stores(keys);
  Config& native = security.native;
  if (!pems.authorities.empty()) {
    if (native.contains("ssl.ca.location"))
      throw KeyError("ssl.ca.location", "a trust store is set too; keep one of them.");
    native["ssl.ca.pem"] = pems.authorities;
  }
  if (!pems.key.empty()) native.insert({{"ssl.certificate.pem", pems.chain}, {"ssl.key.pem", pems.key}});
  native["ssl.endpoint.identification.algorithm"] = pems.verifies_host_name ? "https" : "none";
  read_protocols(keys, security);
  pass_on(keys,
          {"ssl.crl.location", "ssl.curves.list", "ssl.sigalgs.list", "ssl.providers", "ssl.engine.location",
           "ssl.engine.id", "enable.ssl.certificate.verification"},
          security);
}

bool is_security_key(std::string_view key) {
  constexpr std::array prefixes{"security.", "ssl.", "sasl.", "https.", "enable.ssl.", "enable.sasl."};
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return key.starts_with(prefix); });
}

ClientSecurity read_client_security(const Config& client) {
  Config keys;
  for (const auto& [key, value] : client) {
    if (!is_security_key(key)) continue;
    // A slip in a name would otherwise leave a client less secure than its owner thinks.
    if (!is_known(key)) throw KeyError(key, "no such security setting is known." + suggestion(key, known_keys()));
    if (!value.empty() || key == "ssl.endpoint.identification.algorithm") keys.emplace(key, value);
  }
  const std::string protocol = lower(value_or(keys, "security.protocol", "plaintext"));
  if (!std::ranges::contains(std::array{"plaintext", "ssl", "sasl_plaintext", "sasl_ssl"}, protocol)) {
    throw KeyError("security.protocol", "expected PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL.");
  }
  keys.erase("security.protocol");
  ClientSecurity security{{{"security.protocol", protocol}}};
  if (protocol != "plaintext") refuse_java_code(keys, {"security.providers"});
  if (protocol.ends_with("ssl")) read_tls(keys, security);
  if (protocol.starts_with("sasl")) read_sasl(keys, value_or(client, "bootstrap.servers"), security);
  for (const auto& [key, value] : keys) {
    const bool is_turned_off = key.starts_with("ssl.") ? !protocol.ends_with("ssl") : !protocol.starts_with("sasl");
    security.ignored.push_back(is_turned_off ? key + " (see security.protocol)" : key);
  }
  return security;
}

}  // namespace graft::core
