#include "trust.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

namespace graft::net {

void trust_authorities(SSL_CTX* context, const Tls& tls) {
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  if (!tls.verifies_authority) return;
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  // An intermediate authority, or the server's own certificate, may be what the user trusts.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
  if (tls.authority_files.empty()) SSL_CTX_set_default_verify_paths(context);
  for (const std::string& file : tls.authority_files) {
    if (SSL_CTX_load_verify_file(context, file.c_str()) != 1) {
      ERR_clear_error();
      throw fatal(fmt::format("cannot read certificates from {}: it must be a readable PEM file", file));
    }
  }
  ERR_clear_error();
}

void expect_host(SSL* session, const Tls& tls, const std::string& host, bool is_ip_address) {
  if (!is_ip_address) SSL_set_tlsext_host_name(session, host.c_str());
  if (!tls.verifies_host_name) return;
  X509_VERIFY_PARAM* expected = SSL_get0_param(session);
  const int accepted = is_ip_address ? X509_VERIFY_PARAM_set1_ip_asc(expected, host.c_str())
                                     : X509_VERIFY_PARAM_set1_host(expected, host.data(), host.size());
  if (accepted != 1) throw fatal(fmt::format("a certificate cannot be checked against the host name {}", host));
}

void check_certificate(const SSL* session, const Tls& tls, const Address& address) {
  const long verdict = SSL_get_verify_result(session);
  if (!tls.verifies_authority || verdict == X509_V_OK) return;
  std::string fix = "Name the PEM file of its authority in " + tls.authority_key;
  if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH) {
    fix = "Connect by a host name that the certificate holds";
  } else if (verdict == X509_V_ERR_CERT_HAS_EXPIRED || verdict == X509_V_ERR_CERT_NOT_YET_VALID) {
    fix = "Renew it, or correct this machine's clock";
  }
  throw fatal(fmt::format("the certificate of {} is not trusted: {}. {}", address.name(),
                          X509_verify_cert_error_string(verdict), fix));
}

}  // namespace graft::net
