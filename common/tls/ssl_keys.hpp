// Java's ssl.* keys, as the PEM text that OpenSSL, libcurl and librdkafka take.
#pragma once

#include <array>
#include <map>
#include <stdexcept>
#include <string>

namespace graft::tls {

// Each is empty where no key names a store.
struct Pems {
  std::string authorities;
  std::string chain;  // the key's own certificate first
  std::string key;    // not encrypted
  bool verifies_host_name = true;
};

// The message follows the key's name, and holds no secret.
struct KeyError : std::invalid_argument {
  KeyError(std::string_view name, const std::string& message) : std::invalid_argument(message), key(name) {}
  std::string key;
};

inline constexpr auto ssl_keys = std::to_array<std::string_view>(
    {"ssl.truststore.location", "ssl.truststore.password", "ssl.truststore.type", "ssl.truststore.certificates",
     "ssl.keystore.location", "ssl.keystore.password", "ssl.keystore.type", "ssl.keystore.certificate.chain",
     "ssl.keystore.key", "ssl.key.password", "ssl.endpoint.identification.algorithm"});

// Reads the `ssl_keys` among `keys`, and the files that they name. PEM, PKCS12 and JKS are told apart by content.
// Throws KeyError.
Pems read_ssl_keys(const std::map<std::string, std::string, std::less<>>& keys);

}  // namespace graft::tls
