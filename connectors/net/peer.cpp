#include "peer.hpp"

#include <fmt/format.h>

namespace graft::net {

std::string Address::name() const {
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

Options trust_options() {
  return {
      Option::text("tls.verify", "What to check in the server's certificate: full is its authority and host name.")
          .choices("full,authority,none")
          .fallback("full")
          .address(),
      Option::list("tls.ca.files", "PEM files of the authorities to trust, in place of the system's.").address(),
  };
}

void read_trust(const Settings& settings, std::string_view secure_schemes, Tls& tls) {
  tls.verifies_authority = tls.verifies_authority && settings.text("tls.verify") != "none";
  tls.verifies_host_name = tls.verifies_authority && settings.text("tls.verify") != "authority";
  for (const std::string_view file : settings.list("tls.ca.files")) tls.authority_files.emplace_back(file);
  if (settings.is_set("tls.ca.files")) tls.authority_key = view(settings.find("tls.ca.files")->origin);
  if (!tls.authority_files.empty() && !(tls.enabled && tls.verifies_authority)) {
    settings.complain("tls.ca.files",
                      fmt::format("has no effect unless certificates are verified: use {}", secure_schemes));
  }
}

}  // namespace graft::net
