// Java's ssl.enabled.protocols and ssl.cipher.suites, in OpenSSL's words.
#pragma once

#include "common/tls/ssl_keys.hpp"

namespace graft::tls {

struct Protocols {
  bool has_1_2 = true;
  bool has_1_3 = true;
  // Separated by colons. Empty for OpenSSL's choice.
  std::string suites_1_2;
  std::string suites_1_3;
};

// Nothing older than TLS 1.2 is spoken. Suites have their standard names, or are one OpenSSL list. Throws KeyError.
Protocols read_protocols(std::string_view enabled_protocols, const std::string& cipher_suites);

}  // namespace graft::tls
