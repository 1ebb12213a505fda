// Where the REST API listens, and who may use it.
#pragma once

#include "common/tls/protocols.hpp"
#include "core/base/clock.hpp"
#include "core/config/option_check.hpp"

namespace graft::core {

struct Listener {
  std::string host;
  uint16_t port = 0;
  bool is_https = false;
};

enum class ClientCertificates : uint8_t { none, requested, required };

struct RestConfig {
  std::vector<Listener> listeners;
  std::string advertised_host;
  Millis request_timeout{};

  tls::Pems pems;
  tls::Protocols protocols;
  ClientCertificates client_certificates = ClientCertificates::none;

  Config passwords;  // by user
  std::vector<std::string> tokens;
  bool allows_anyone = false;

  bool has_credentials() const { return !passwords.empty() || !tokens.empty(); }
  bool needs_certificate(const Listener& listener) const {
    return listener.is_https && client_certificates == ClientCertificates::required;
  }
};

Options rest_options();

// From a worker's values. Opens the stores and the file of users.
RestConfig read_rest_config(const Values& values, OptionCheck& check);

}  // namespace graft::core
