#include "socket.hpp"

#include <fmt/format.h>
#include <netinet/tcp.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <future>
#include <optional>
#include <thread>

#include "trust.hpp"

namespace graft::net {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using Clock = std::chrono::steady_clock;

class Socket::Stream {
 public:
  Stream(Address address, int64_t timeout_ms) : address_(std::move(address)), timeout_(timeout_ms) {}

  void set_timeout(int64_t milliseconds) { timeout_ = std::chrono::milliseconds(milliseconds); }

  void connect(Call call) {
    error_code outcome;
    for (const auto& entry : resolve(call)) {
      tcp_.close(outcome);
      outcome =
          attempt(call, [&](auto done) { tcp_.async_connect(entry.endpoint(), done); }, [&] { tcp_.close(outcome); });
      if (!outcome) return keep_alive();
    }
    throw retry(fmt::format("cannot connect to {}: {}", address_.name(), outcome.message()));
  }

  void secure(Call call, const Tls& tls) {
    asio::ssl::context context(asio::ssl::context::tls_client);
    trust_authorities(context.native_handle(), tls);
    tls_.emplace(tcp_, context);
    error_code not_numeric;
    const std::string& host = tls.host_name.empty() ? address_.host : tls.host_name;
    asio::ip::make_address(host, not_numeric);
    expect_host(tls_->native_handle(), tls, host, !not_numeric);
    const error_code outcome = attempt(
        call, [&](auto done) { tls_->async_handshake(asio::ssl::stream_base::client, done); },
        [&] { tcp_.close(not_numeric); });
    if (!outcome) return;
    check_certificate(tls_->native_handle(), tls, address_);
    throw retry(fmt::format("no TLS handshake with {}: {}. If the server has no TLS, turn it on there or use {}",
                            address_.name(), outcome.message(), tls.plain_scheme));
  }

  void send(Call call, std::string_view bytes) {
    unsent_ = bytes;
    write_more();
    wait(call, [&] { return unsent_.empty(); });
  }

  std::string_view receive(Call call, size_t count) {
    wait(call, [&] { return inbox_.size() - taken_ >= count; });
    taken_ += count;
    return std::string_view(inbox_).substr(taken_ - count, count);
  }

  std::string_view peek(Call call, size_t seen) {
    wait(call, [&] { return inbox_.size() - taken_ > seen; });
    return std::string_view(inbox_).substr(taken_);
  }

  bool is_open() {
    io_.poll();
    return !read_fault_ && !write_fault_;
  }

  // A read is always under way, so replies are taken while a request is still being sent.
  void read_more() {
    const auto done = [this](error_code fault, size_t count) {
      if (taken_ >= inbox_.size() / 2) inbox_.erase(0, std::exchange(taken_, 0));
      inbox_.append(landing_.data(), count);
      progressed_ = Clock::now();
      read_fault_ = fault;
      if (!fault) read_more();
    };
    tls_ ? tls_->async_read_some(asio::buffer(landing_), done) : tcp_.async_read_some(asio::buffer(landing_), done);
  }

 private:
  static constexpr std::chrono::milliseconds tick{50};

  void write_more() {
    if (unsent_.empty()) return;
    const auto done = [this](error_code fault, size_t count) {
      unsent_.remove_prefix(count);
      progressed_ = Clock::now();
      write_fault_ = fault;
      if (!fault) write_more();
    };
    tls_ ? tls_->async_write_some(asio::buffer(unsent_), done) : tcp_.async_write_some(asio::buffer(unsent_), done);
  }

  bool is_overdue(Call call) const {
    if (call.is_cancelled()) throw cancelled();
    return Clock::now() - progressed_ > timeout_;
  }

  template <class Condition>
  void wait(Call call, Condition is_met) {
    if (is_met()) return;
    progressed_ = Clock::now();
    while (!is_met()) {
      if (const error_code fault = read_fault_ ? read_fault_ : write_fault_) {
        throw retry(fmt::format("lost the connection to {}: {}", address_.name(), fault.message()));
      }
      if (is_overdue(call)) {
        throw retry(fmt::format("{} has not answered for {} ms", address_.name(), timeout_.count()));
      }
      io_.run_one_for(tick);
    }
  }

  template <class Start, class Abort>
  error_code attempt(Call call, Start start, Abort abort) {
    std::optional<error_code> outcome;
    progressed_ = Clock::now();
    start([&outcome](error_code fault) { outcome = fault; });
    while (!outcome && !is_overdue(call)) io_.run_one_for(tick);
    if (outcome) return *outcome;
    abort();
    while (!outcome) io_.run_one();
    return asio::error::timed_out;
  }

  // A lookup cannot be interrupted, so it has a thread that is left behind on cancellation.
  tcp::resolver::results_type resolve(Call call) {
    std::packaged_task lookup([address = address_] {
      asio::io_context io;
      error_code fault;
      auto found =
          tcp::resolver(io).resolve(address.host, std::to_string(address.port), tcp::resolver::numeric_service, fault);
      if (fault) throw retry(fmt::format("cannot find the host {}: {}", address.host, fault.message()));
      return found;
    });
    auto found = lookup.get_future();
    std::thread(std::move(lookup)).detach();
    progressed_ = Clock::now();
    while (found.wait_for(tick) != std::future_status::ready) {
      if (is_overdue(call)) throw retry(fmt::format("cannot find the host {}: the lookup timed out", address_.host));
    }
    return found.get();
  }

  // Notices a vanished server within a minute, and keeps idle connections known to firewalls.
  void keep_alive() {
    const auto set = [&](int level, int name, int value) {
      setsockopt(tcp_.native_handle(), level, name, &value, sizeof(value));
    };
    set(IPPROTO_TCP, TCP_NODELAY, 1);
    set(SOL_SOCKET, SO_KEEPALIVE, 1);
    set(IPPROTO_TCP, TCP_KEEPIDLE, 30);
    set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
    set(IPPROTO_TCP, TCP_KEEPCNT, 3);
  }

  Address address_;
  std::chrono::milliseconds timeout_;
  Clock::time_point progressed_;
  std::string_view unsent_;
  std::array<char, size_t{32} * 1024> landing_;
  std::string inbox_;
  size_t taken_ = 0;
  error_code read_fault_;
  error_code write_fault_;
  asio::io_context io_{1};
  asio::executor_work_guard<asio::io_context::executor_type> never_idle_{io_.get_executor()};
  tcp::socket tcp_{io_};
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
};

Socket::Socket(Call call, const Address& address, const Tls& tls, int64_t timeout_ms)
    : stream_(std::make_unique<Stream>(address, timeout_ms)) {
  stream_->connect(call);
  if (tls.enabled) stream_->secure(call, tls);
  stream_->read_more();
}

Socket::~Socket() = default;

void Socket::set_timeout(int64_t milliseconds) { stream_->set_timeout(milliseconds); }
void Socket::send(Call call, std::string_view bytes) { stream_->send(call, bytes); }
std::string_view Socket::receive(Call call, size_t count) { return stream_->receive(call, count); }
std::string_view Socket::peek(Call call, size_t seen) { return stream_->peek(call, seen); }
bool Socket::is_open() { return stream_ && stream_->is_open(); }
void Socket::close() { stream_.reset(); }

}  // namespace graft::net
