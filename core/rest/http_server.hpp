// Serves HTTP/1.1. Slow clients cost a socket each, and never a handler's thread.
#pragma once

#include <functional>
#include <memory>

#include "core/config/worker_config.hpp"
#include "core/rest/http.hpp"

namespace graft::core {

class HttpServer {
 public:
  using Handler = std::function<Response(const Request&)>;

  // Binds, and throws if it cannot, or if an address is not loopback and `allows_remote` is false.
  HttpServer(const std::vector<Listener>& listeners, bool allows_remote);
  ~HttpServer();

  // With the ports that were really bound.
  const std::vector<Listener>& listeners() const;

  // Returns on SIGTERM or SIGINT.
  void serve(Handler handler);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace graft::core
