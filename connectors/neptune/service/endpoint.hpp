// Where the server is, and whether requests to it are signed.
#pragma once

#include "connectors/net/peer.hpp"

namespace graft::neptune {

struct Schemes {
  std::string_view plain;  // such as ws://
  std::string_view secure;
};

enum class Signing : uint8_t { never, if_possible, always };

// Times are in milliseconds.
struct Endpoint {
  net::Address address;
  net::Tls tls;
  std::string path;
  std::string host;  // with its port, as it is sent and signed
  Signing signing = Signing::never;
  std::string region;
  std::string profile;
  int64_t connect_timeout = 0;
  int64_t silence_timeout = 0;
};

// All but `endpoint` itself, which each sink describes.
Options endpoint_options();

// Complains of every option that is wrong.
Endpoint read_endpoint(const Settings& settings, Schemes schemes);

// Empty unless the name is one of Neptune's.
std::string_view region_in(std::string_view host);

}  // namespace graft::neptune
