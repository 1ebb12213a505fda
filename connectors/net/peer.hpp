// Where a server is, and how it proves who it is.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "graft/options.hpp"

namespace graft::net {

struct Address {
  std::string host;
  uint16_t port = 0;

  std::string name() const;
  bool operator==(const Address&) const = default;
};

struct Tls {
  bool enabled = false;
  bool verifies_authority = true;
  bool verifies_host_name = true;
  std::vector<std::string> authority_files;    // the system's authorities when empty
  std::string authority_key = "tls.ca.files";  // as the user would type it
  std::string host_name;                       // that the certificate must hold, if not the address's
  std::string_view plain_scheme;               // for advice
};

Options trust_options();

// Narrows what the endpoint's scheme has set. `secure_schemes` is for advice.
void read_trust(const Settings& settings, std::string_view secure_schemes, Tls& tls);

}  // namespace graft::net
