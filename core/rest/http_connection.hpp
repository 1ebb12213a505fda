// One client's requests, in turn. All but the handler runs on the server's one network thread.
#pragma once

#include <fmt/format.h>

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <list>

#include "core/base/text.hpp"
#include "core/rest/http_server.hpp"
#include "core/rest/http_transport.hpp"
#include "core/rest/http_wire.hpp"
#include "core/rest/request_guard.hpp"

namespace graft::core {

class Connection;

// What the connections of a server share.
struct Service {
  static constexpr size_t most_connections = 256;
  static constexpr size_t most_requests = 128;
  static constexpr size_t most_body_bytes = size_t{64} << 20U;
  // So that uploads which stall cannot keep ordinary requests out.
  static constexpr size_t always_welcome_bytes = size_t{64} << 10U;

  const RequestGuard guard;
  const Millis timeout;
  HttpServer::Handler handler;
  asio::thread_pool* handlers = nullptr;
  asio::thread_pool* probe_handlers = nullptr;

  // The one that has waited longest for its client comes first.
  std::list<Connection*> connections;
  size_t requests = 0;
  size_t body_bytes = 0;
};

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(asio::ip::tcp::socket socket, asio::ssl::context* tls, Listener listener, Service& service)
      : timer_(socket.get_executor()),
        transport_(std::move(socket), tls),
        listener_(std::move(listener)),
        service_(service),
        place_(service.connections.insert(service.connections.end(), this)) {}
  Connection(const Connection&) = delete;

  ~Connection() {
    if (place_) service_.connections.erase(*place_);
    hold_body_bytes(0);
  }

  void start() {
    expect_client(service_.timeout);
    transport_.shake_hands(then(&Connection::begin_request));
  }

  bool waits_for_client() const { return !is_being_handled_; }

  void make_room() {
    service_.connections.erase(*std::exchange(place_, std::nullopt));
    give_up(503, fmt::format("The worker keeps at most {} connections, and this one had waited longest",
                             Service::most_connections));
  }

 private:
  static constexpr Millis last_words{2000};

  Transport::Done then(void (Connection::*next)()) {
    return [self = shared_from_this(), next](boost::system::error_code error, size_t /*bytes*/) {
      if (!error) ((*self).*next)();
    };
  }

  void expect_client(Millis timeout) {
    if (place_) service_.connections.splice(service_.connections.end(), service_.connections, *place_);
    timer_.expires_after(timeout);
    timer_.async_wait([weak = weak_from_this()](boost::system::error_code error) {
      const auto self = weak.lock();
      // The timer may have been set anew after it rang.
      if (error || !self || self->is_being_handled_ || self->timer_.expiry() > std::chrono::steady_clock::now()) return;
      self->give_up(408, "The request did not arrive within rest.request.timeout.ms");
    });
  }

  // Only a client in the middle of a request is owed a reply.
  void give_up(int status, const std::string& cause) {
    if (!is_reading_ || !reader_->has_begun() || farewell_) return transport_.close();
    farewell_ = error_response(status, cause);
    transport_.cancel();
    expect_client(last_words);
  }

  void hold_body_bytes(size_t bytes) { service_.body_bytes += bytes - std::exchange(body_bytes_, bytes); }

  void begin_request() {
    reader_.emplace();
    request_.reset();
    expect_client(service_.timeout);
    proceed();
  }

  void read_more() {
    is_reading_ = true;
    transport_.read(asio::buffer(block_), [self = shared_from_this()](boost::system::error_code error, size_t bytes) {
      self->is_reading_ = false;
      if (self->farewell_) return self->reply(*self->farewell_, false);
      if (error) return;
      self->input_.append(self->block_.data(), bytes);
      self->proceed();
    });
  }

  void proceed() {
    try {
      reader_->read(input_);
      if (reader_->has_head() && !request_) return on_head();
      hold_body_bytes(reader_->body_size());
      if (body_bytes_ > Service::always_welcome_bytes && service_.body_bytes > Service::most_body_bytes) {
        throw HttpError(503, "The bodies of all open requests may have at most 64 MiB; try again");
      }
      reader_->is_whole() ? dispatch() : read_more();
    } catch (const HttpError& error) {
      reply(error_response(error.status, error.what()), false);
    }
  }

  // A stranger's body is never read.
  void on_head() {
    request_ = reader_->head();
    const bool has_body = !reader_->is_whole();
    if (const auto refusal =
            service_.guard.refusal(*request_, {listener_, transport_.has_trusted_certificate(), has_body})) {
      return reply(*refusal, !has_body && reader_->keeps_alive());
    }
    if (!has_body || lower(value_or(request_->headers, "expect")) != "100-continue") return proceed();
    output_ = "HTTP/1.1 100 Continue\r\n\r\n";
    transport_.write(output_, then(&Connection::proceed));
  }

  void dispatch() {
    const bool is_probe = is_health_probe(*request_);
    if (!is_probe && service_.requests >= Service::most_requests) {
      throw HttpError(503,
                      fmt::format("The worker takes at most {} requests at a time; try again", Service::most_requests));
    }
    service_.requests += is_probe ? 0 : 1;
    is_being_handled_ = true;
    request_->body = reader_->take_body();
    asio::post(is_probe ? *service_.probe_handlers : *service_.handlers,
               [self = shared_from_this(), network = timer_.get_executor(), is_probe]() mutable {
                 Response response = self->handle();
                 asio::post(network, [self = std::move(self), response = std::move(response), is_probe] {
                   self->service_.requests -= is_probe ? 0 : 1;
                   self->is_being_handled_ = false;
                   self->reply(response, self->reader_->keeps_alive());
                 });
               });
  }

  Response handle() const {
    try {
      refuse_deep_body(request_->body);
      return service_.handler(*request_);
    } catch (const HttpError& error) {
      return error_response(error.status, error.what());
    } catch (const std::exception& error) {
      return error_response(500, error.what());
    }
  }

  void reply(const Response& response, bool keeps_alive) {
    output_ = reply_head(response, keeps_alive);
    if (!reader_->wants_no_body()) output_ += response.body;
    reader_.reset();
    request_.reset();
    hold_body_bytes(0);
    expect_client(farewell_ ? last_words : service_.timeout);
    transport_.write(output_, then(keeps_alive ? &Connection::after_reply : &Connection::hang_up));
  }

  void after_reply() {
    std::string().swap(output_);
    begin_request();
  }

  // Closing with unread input would reset the connection, and the client might never see the reply.
  void hang_up() {
    if (!place_) return;
    transport_.stop_sending();
    expect_client(last_words);
    discard_input();
  }

  void discard_input() { transport_.discard(asio::buffer(block_), then(&Connection::discard_input)); }

  asio::steady_timer timer_;
  Transport transport_;
  Listener listener_;
  Service& service_;
  // Empty once it has had to make room.
  std::optional<std::list<Connection*>::iterator> place_;

  std::array<char, 16384> block_{};
  std::string input_;
  std::string output_;
  std::optional<RequestReader> reader_;
  std::optional<Request> request_;
  std::optional<Response> farewell_;
  size_t body_bytes_ = 0;
  bool is_reading_ = false;
  bool is_being_handled_ = false;
};

}  // namespace graft::core
