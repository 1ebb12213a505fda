#include "core/rest/http_server.hpp"

#include <fmt/format.h>

#include <boost/asio/signal_set.hpp>

#include "core/rest/http_connection.hpp"

namespace graft::core {
namespace {

using asio::ip::tcp;
using boost::system::error_code;

// Handlers mostly wait, for Kafka or a task, so there are far more of them than cores.
constexpr size_t handler_threads = 32;
constexpr size_t probe_threads = 2;

}  // namespace

class HttpServer::Implementation {
 public:
  explicit Implementation(const RestConfig& config) : service_{RequestGuard(config), config.request_timeout} {
    for (const Listener& listener : config.listeners) listen(listener, config);
  }

  std::vector<Listener> listeners() const {
    std::vector<Listener> all;
    for (const Door& door : doors_) all.push_back(door.listener);
    return all;
  }

  void serve(Handler handler) {
    asio::thread_pool handlers(handler_threads);
    asio::thread_pool probe_handlers(probe_threads);
    service_.handler = std::move(handler);
    service_.handlers = &handlers;
    service_.probe_handlers = &probe_handlers;
    for (Door& door : doors_) accept(door);
    signals_.async_wait([this](error_code /*error*/, int /*signal*/) { io_.stop(); });
    io_.run();
    for (Door& door : doors_) door.acceptor.close();
    // A second signal ends the process at once.
    signals_.clear();
  }

 private:
  struct Door {
    Listener listener;
    tcp::acceptor acceptor;
  };

  void listen(const Listener& listener, const RestConfig& config) {
    try {
      const auto found = tcp::resolver(io_).resolve(listener.host, std::to_string(listener.port));
      // `localhost` may name two addresses, and every client tries this one.
      const auto ipv4 = std::ranges::find_if(found, [](const auto& each) { return each.endpoint().address().is_v4(); });
      const tcp::endpoint endpoint = *(ipv4 != found.end() ? ipv4 : found.begin());
      if (!endpoint.address().is_loopback()) require_protection(listener, config);
      if (listener.is_https && !tls_) tls_ = server_tls(config);
      Door& door = doors_.emplace_back(listener, tcp::acceptor(io_, endpoint));
      door.listener.port = door.acceptor.local_endpoint().port();
    } catch (const boost::system::system_error& error) {
      throw std::runtime_error(
          fmt::format("The REST API cannot listen on {}:{}: {}", listener.host, listener.port, error.code().message()));
    }
  }

  void accept(Door& door) {
    door.acceptor.async_accept([this, &door](error_code error, tcp::socket socket) {
      if (!error) {
        admit(std::move(socket), door.listener);
        accept(door);
        return;
      }
      // Out of file descriptors, most likely: trying again at once would spin.
      auto pause = std::make_shared<asio::steady_timer>(io_, std::chrono::milliseconds(100));
      pause->async_wait([this, &door, pause](error_code /*error*/) { accept(door); });
    });
  }

  // Turning the newcomer away would let idle sockets lock everybody out, probes too.
  void admit(tcp::socket socket, const Listener& listener) {
    if (service_.connections.size() >= Service::most_connections) {
      const auto oldest = std::ranges::find_if(service_.connections, &Connection::waits_for_client);
      if (oldest == service_.connections.end()) return;
      (*oldest)->make_room();
    }
    std::make_shared<Connection>(std::move(socket), listener.is_https ? &*tls_ : nullptr, listener, service_)->start();
  }

  // These two outlive the connections, which `io_` holds.
  Service service_;
  std::optional<asio::ssl::context> tls_;
  asio::io_context io_{1};
  asio::signal_set signals_{io_, SIGTERM, SIGINT};
  std::list<Door> doors_;
};

HttpServer::HttpServer(const RestConfig& config) : implementation_(std::make_unique<Implementation>(config)) {}

HttpServer::~HttpServer() = default;

std::vector<Listener> HttpServer::listeners() const { return implementation_->listeners(); }

void HttpServer::serve(Handler handler) { implementation_->serve(std::move(handler)); }

}  // namespace graft::core
