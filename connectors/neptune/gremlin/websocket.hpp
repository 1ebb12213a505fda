// The client's side of a WebSocket.
#pragma once

#include "http.hpp"

namespace graft::gremlin {

class WebSocket {
 public:
  // Looks the host up, connects and asks for the upgrade. Check `refusal` before any other use.
  WebSocket(Call call, const neptune::Endpoint& endpoint, neptune::Headers headers);

  // The server's answer, unless it agreed.
  const std::optional<HttpReply>& refusal() const { return refusal_; }

  // As one frame: Gremlin Server does not join fragments.
  void send(Call call, std::string_view message) { send_frame(call, binary, message); }

  // Valid until the next use of the socket.
  std::string_view receive(Call call);

  bool is_open() { return socket_.is_open(); }

 private:
  enum Opcode : uint8_t { binary = 2, close = 8, ping = 9, pong = 10 };

  void send_frame(Call call, Opcode opcode, std::string_view payload);

  std::string peer_;
  net::Socket socket_;
  std::optional<HttpReply> refusal_;
  std::string frame_;
  std::string message_;
};

}  // namespace graft::gremlin
