// Which servers a TLS connection accepts.
#pragma once

#include <openssl/types.h>

#include "peer.hpp"

namespace graft::net {

void trust_authorities(SSL_CTX* context, const Tls& tls);
void expect_host(SSL* session, const Tls& tls, const std::string& host, bool is_ip_address);

// After a failed handshake: throws a fatal error if the certificate was the cause.
void check_certificate(const SSL* session, const Tls& tls, const Address& address);

}  // namespace graft::net
