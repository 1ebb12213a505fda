// Serves HTTP/1.1, plain or over TLS. Slow clients cost a socket each, and never a handler's thread.
#pragma once

#include <functional>
#include <memory>

#include "core/config/rest_config.hpp"
#include "core/rest/http.hpp"

namespace graft::core {

class HttpServer {
 public:
  // Gets the requests that the guard lets through, on many threads at once. It may block for some seconds.
  using Handler = std::function<Response(const Request&)>;

  // Binds, and throws if it cannot, or if an address beyond loopback would be open. `config` must outlive it.
  explicit HttpServer(const RestConfig& config);
  ~HttpServer();

  // With the ports that were really bound.
  std::vector<Listener> listeners() const;

  // Returns on SIGTERM or SIGINT.
  void serve(Handler handler);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace graft::core
