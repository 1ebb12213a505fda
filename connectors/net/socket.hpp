// A TCP or TLS connection that reads while it writes, so that neither side can block the other.
#pragma once

#include <memory>
#include <string_view>

#include "peer.hpp"

namespace graft::net {

// Every wait throws `cancelled` when the call is, and `retry` when the server is gone or silent for too long.
class Socket {
 public:
  Socket(Call call, const Address& address, const Tls& tls, int64_t timeout_ms);
  ~Socket();

  void set_timeout(int64_t milliseconds);
  void send(Call call, std::string_view bytes);

  // Waits for the next `count` bytes. They stay valid until the next use of the socket.
  std::string_view receive(Call call, size_t count);

  // Waits for more than `seen` bytes, and shows all that have come without taking them.
  std::string_view peek(Call call, size_t seen);

  // Whether the server has not hung up. Does not wait.
  bool is_open();

  // Only `is_open` may be used afterwards.
  void close();

 private:
  class Stream;
  std::unique_ptr<Stream> stream_;
};

}  // namespace graft::net
