#include "common/tls/protocols.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <memory>
#include <ranges>

namespace graft::tls {
namespace {

constexpr std::string_view suites_key = "ssl.cipher.suites";

void require_openssl_list(const std::string& suites) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  if (SSL_CTX_set_cipher_list(context.get(), suites.c_str()) == 1) return;
  ERR_clear_error();
  throw KeyError(suites_key, "it names no cipher suite that OpenSSL has.");
}

void add_standard_suites(std::string names, Protocols& protocols) {
  std::erase(names, ' ');
  for (const auto part : std::views::split(names, ',')) {
    const std::string name(part.begin(), part.end());
    const std::string_view own_name = OPENSSL_cipher_name(name.c_str());
    // The list says what is allowed, so it is kept without a suite that OpenSSL lacks.
    if (own_name == "(NONE)") continue;
    std::string& list = name.contains("_WITH_") ? protocols.suites_1_2 : protocols.suites_1_3;
    list += fmt::format("{}{}", list.empty() ? "" : ":", own_name);
  }
  protocols.has_1_2 &= !protocols.suites_1_2.empty();
  protocols.has_1_3 &= !protocols.suites_1_3.empty();
}

}  // namespace

Protocols read_protocols(std::string_view enabled_protocols, const std::string& cipher_suites) {
  Protocols protocols{enabled_protocols.empty() || enabled_protocols.contains("TLSv1.2"),
                      enabled_protocols.empty() || enabled_protocols.contains("TLSv1.3")};
  if (!protocols.has_1_2 && !protocols.has_1_3) throw KeyError("ssl.enabled.protocols", "expected TLSv1.2 or TLSv1.3.");
  if (cipher_suites.starts_with("TLS_") || cipher_suites.starts_with("SSL_")) {
    add_standard_suites(cipher_suites, protocols);
  } else {
    protocols.suites_1_2 = cipher_suites;
  }
  if (!protocols.has_1_2 && !protocols.has_1_3) {
    throw KeyError(suites_key, "it names no cipher suite that OpenSSL has for the enabled protocols.");
  }
  if (!protocols.suites_1_2.empty()) require_openssl_list(protocols.suites_1_2);
  return protocols;
}

}  // namespace graft::tls
