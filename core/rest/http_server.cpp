#include "core/rest/http_server.hpp"

#include <fmt/format.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <list>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr size_t largest_body = size_t{4} << 20U;
constexpr uint32_t largest_head = 32 * 1024;
constexpr long most_connections = 512;
constexpr std::chrono::seconds longest_silence(30);
constexpr size_t handler_threads = 4;

struct Shared {
  HttpServer::Handler handler;
  asio::thread_pool& pool;
};

Request to_request(http::request<http::string_body> raw) {
  const auto url = boost::urls::parse_origin_form(raw.target());
  if (!url) throw HttpError(400, "The request's path is not a valid URL");
  Request request{std::string(raw.method_string())};
  for (const std::string& segment : url->segments()) {
    if (!segment.empty()) request.path.push_back(segment);
  }
  for (const auto& parameter : url->params()) request.query.emplace(parameter.key, parameter.value);
  for (const auto& field : raw) request.headers[lower(field.name_string())] = field.value();
  request.body = std::move(raw.body());
  return request;
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, std::shared_ptr<Shared> shared)
      : stream_(std::move(socket)), shared_(std::move(shared)) {}

  void read_head() {
    parser_.emplace();
    parser_->body_limit(largest_body);
    parser_->header_limit(largest_head);
    stream_.expires_after(longest_silence);
    http::async_read_header(stream_, buffer_, *parser_, then(&Connection::on_head));
  }

 private:
  using Step = void (Connection::*)();

  std::function<void(error_code, size_t)> then(Step next) {
    return [self = shared_from_this(), next](error_code error, size_t /*bytes*/) {
      if (error) {
        self->on_error(error);
      } else {
        ((*self).*next)();
      }
    };
  }

  void on_head() {
    if (lower(parser_->get()[http::field::expect]) != "100-continue") {
      read_body();
      return;
    }
    reply_ = {http::status::continue_, 11};
    http::async_write(stream_, reply_, then(&Connection::read_body));
  }

  void read_body() { http::async_read(stream_, buffer_, *parser_, then(&Connection::dispatch)); }

  void dispatch() {
    asio::post(shared_->pool, [self = shared_from_this()]() mutable {
      const bool keeps_alive = self->parser_->keep_alive();
      Response response = self->handle();
      const auto executor = self->stream_.get_executor();
      asio::post(executor, [self = std::move(self), response = std::move(response), keeps_alive] {
        self->reply(response, keeps_alive);
      });
    });
  }

  Response handle() {
    try {
      const bool wants_head = parser_->get().method() == http::verb::head;
      if (wants_head) parser_->get().method(http::verb::get);
      Response response = shared_->handler(to_request(parser_->release()));
      if (wants_head) response.body.clear();
      return response;
    } catch (const HttpError& error) {
      return error_response(error.status, error.what());
    } catch (const std::exception& error) {
      return error_response(500, error.what());
    }
  }

  void reply(const Response& response, bool keeps_alive) {
    reply_ = {static_cast<http::status>(response.status), 11, response.body};
    if (!response.body.empty()) reply_.set(http::field::content_type, response.content_type);
    reply_.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : response.headers) reply_.set(name, value);
    reply_.keep_alive(keeps_alive);
    reply_.prepare_payload();
    stream_.expires_after(longest_silence);
    http::async_write(stream_, reply_, then(keeps_alive ? &Connection::read_head : &Connection::hang_up));
  }

  void on_error(error_code error) {
    if (error == http::error::body_limit) {
      reply(error_response(413, "A request's body may have at most 4 MiB"), false);
    } else if (error == http::error::header_limit) {
      reply(error_response(431, "A request's head may have at most 32 KiB"), false);
    } else if (error.category() == make_error_code(http::error::bad_method).category() &&
               error != http::error::end_of_stream) {
      reply(error_response(400, "The request is not valid HTTP: " + error.message()), false);
    }
  }

  // Closing with unread input would reset the connection, and the client might never see the reply.
  void hang_up() {
    error_code ignored;
    std::ignore = stream_.socket().shutdown(tcp::socket::shutdown_send, ignored);
    stream_.expires_after(std::chrono::seconds(2));
    discard_input();
  }

  void discard_input() {
    buffer_.clear();
    stream_.async_read_some(buffer_.prepare(largest_head), then(&Connection::discard_input));
  }

  boost::beast::tcp_stream stream_;
  std::shared_ptr<Shared> shared_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::string_body>> parser_;
  http::response<http::string_body> reply_;
};

}  // namespace

class HttpServer::Implementation {
 public:
  void listen(const Listener& listener, bool allows_remote) {
    const std::string address = fmt::format("{}:{}", listener.host, listener.port);
    try {
      const auto found = tcp::resolver(io_).resolve(listener.host, std::to_string(listener.port));
      // `localhost` may name two addresses, and every client tries this one.
      const auto ipv4 = std::ranges::find_if(found, [](const auto& each) { return each.endpoint().address().is_v4(); });
      const tcp::endpoint endpoint = *(ipv4 != found.end() ? ipv4 : found.begin());
      if (!allows_remote && !endpoint.address().is_loopback()) {
        throw std::runtime_error(fmt::format(
            "The REST API would be open to anyone who can reach {}. Set listeners=http://127.0.0.1:{}, or accept that "
            "with rest.allow.unauthenticated=true",
            address, listener.port));
      }
      bound.push_back({listener.host, acceptors_.emplace_back(io_, endpoint).local_endpoint().port()});
    } catch (const boost::system::system_error& error) {
      throw std::runtime_error(fmt::format("The REST API cannot listen on {}: {}", address, error.code().message()));
    }
  }

  void serve(Handler handler) {
    asio::thread_pool pool(handler_threads);
    shared_ = std::make_shared<Shared>(std::move(handler), pool);
    for (tcp::acceptor& acceptor : acceptors_) accept(acceptor);
    signals_.async_wait([this](error_code /*error*/, int /*signal*/) { io_.stop(); });
    io_.run();
    acceptors_.clear();
    // A second signal ends the process at once.
    signals_.clear();
  }

  std::vector<Listener> bound;

 private:
  void accept(tcp::acceptor& acceptor) {
    acceptor.async_accept([this, &acceptor](error_code error, tcp::socket socket) {
      if (!error) {
        if (shared_.use_count() <= most_connections)
          std::make_shared<Connection>(std::move(socket), shared_)->read_head();
        accept(acceptor);
        return;
      }
      // Out of file descriptors, most likely: trying again at once would spin.
      auto pause = std::make_shared<asio::steady_timer>(io_, std::chrono::milliseconds(100));
      pause->async_wait([this, &acceptor, pause](error_code /*error*/) { accept(acceptor); });
    });
  }

  asio::io_context io_{1};
  asio::signal_set signals_{io_, SIGTERM, SIGINT};
  std::list<tcp::acceptor> acceptors_;
  std::shared_ptr<Shared> shared_;
};

HttpServer::HttpServer(const std::vector<Listener>& listeners, bool allows_remote)
    : implementation_(std::make_unique<Implementation>()) {
  for (const Listener& listener : listeners) implementation_->listen(listener, allows_remote);
}

HttpServer::~HttpServer() = default;

const std::vector<Listener>& HttpServer::listeners() const { return implementation_->bound; }

void HttpServer::serve(Handler handler) { implementation_->serve(std::move(handler)); }

std::string encode_path_segment(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

}  // namespace graft::core
