#pragma once

#include <array>

namespace graft::tls {

// Where systems keep the authorities that they trust. OpenSSL's and libcurl's built-in places are in the prefix that
// they were built for, where the system keeps nothing.
inline constexpr std::array system_bundles{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

}  // namespace graft::tls
