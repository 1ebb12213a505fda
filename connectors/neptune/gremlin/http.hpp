// One HTTP GET on an open socket.
#pragma once

#include "connectors/neptune/service/signer.hpp"
#include "connectors/net/socket.hpp"

namespace graft::gremlin {

struct HttpReply {
  unsigned status = 0;
  std::string websocket_accept;
  std::string body;
};

HttpReply http_get(Call call, net::Socket& socket, std::string_view path, const neptune::Headers& headers);

}  // namespace graft::gremlin
