#include "http.hpp"

#include <fmt/format.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

namespace graft::gremlin {

HttpReply http_get(Call call, net::Socket& socket, std::string_view path, const neptune::Headers& headers) {
  namespace http = boost::beast::http;
  std::string request = fmt::format("GET {} HTTP/1.1\r\n", path);
  for (const auto& [name, value] : headers) {
    if (value.find_first_of("\r\n") != std::string::npos) throw fatal(fmt::format("the {} holds a line break", name));
    request += fmt::format("{}: {}\r\n", name, value);
  }
  socket.send(call, request += "\r\n");

  http::response_parser<http::string_body> parser;
  parser.eager(true);
  // A body that only the end of the connection would end is not waited for.
  for (size_t seen = 0; !parser.is_done() && !(parser.is_header_done() && parser.need_eof());) {
    const std::string_view bytes = socket.peek(call, seen);
    boost::beast::error_code fault;
    const size_t taken = parser.put(boost::asio::const_buffer(bytes.data(), bytes.size()), fault);
    if (fault && fault != http::error::need_more) {
      throw fatal("the server does not speak HTTP: check the endpoint's port, and whether it must start with wss://");
    }
    seen = fault ? bytes.size() - taken : 0;
    socket.receive(call, taken);
  }
  const auto& reply = parser.get();
  return {reply.result_int(), std::string(reply[http::field::sec_websocket_accept]), reply.body()};
}

}  // namespace graft::gremlin
