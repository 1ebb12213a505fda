// The REST API's guard and limits, on a real socket of the loopback address.
#include "core/rest/http_server.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_predicate.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <list>

#include "core/config/worker_config.hpp"
#include "core/rest/request_guard.hpp"

namespace graft::core {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::EndsWith;
using Catch::Matchers::StartsWith;

// Answers with the size of the body. /slow waits until `release`.
class Server {
 public:
  explicit Server(const Config& keys = {})
      : config_(overlaid({{"listeners", "http://127.0.0.1:0"}, {"rest.request.timeout.ms", "10m"}}, keys)),
        server_(*config_.rest),
        port(server_.listeners().at(0).port),
        thread_([this] { server_.serve([this](const Request& request) { return handle(request); }); }) {}

  ~Server() {
    release();
    std::raise(SIGTERM);
  }

  void release() {
    is_released_ = true;
    is_released_.notify_all();
  }

  void await_slow_requests(int count) const {
    for (int seen = slow_; seen < count; seen = slow_) slow_.wait(seen);
  }

 private:
  Response handle(const Request& request) {
    if (request.path == std::vector<std::string>{"slow"}) {
      ++slow_;
      slow_.notify_all();
      is_released_.wait(false);
    }
    return {200, fmt::format("<{}>", request.body.size())};
  }

  std::atomic<int> slow_ = 0;
  std::atomic<bool> is_released_ = false;
  WorkerConfig config_;
  HttpServer server_;

 public:
  const uint16_t port;

 private:
  std::jthread thread_;
};

class Socket {
 public:
  Socket(const Server& server, std::string_view bytes) {
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(server.port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) FAIL("cannot connect");
    send(bytes);
  }
  Socket(const Socket&) = delete;
  ~Socket() { close(descriptor_); }

  void send(std::string_view bytes) const { ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

  // Until `end` has come, or the server hangs up.
  std::string read(std::string_view end = "never") const {
    std::string all;
    for (char letter = 0; !all.ends_with(end) && recv(descriptor_, &letter, 1, 0) == 1;) all += letter;
    return all;
  }

  static std::string first_reply(const std::list<Socket>& sockets) {
    std::vector<pollfd> waits;
    for (const Socket& each : sockets) waits.push_back({each.descriptor_, POLLIN});
    if (poll(waits.data(), waits.size(), 120'000) < 1) return "none";
    const auto ready = std::ranges::find_if(waits, [](const pollfd& each) { return each.revents != 0; });
    return std::next(sockets.begin(), ready - waits.begin())->read();
  }

 private:
  int descriptor_ = socket(AF_INET, SOCK_STREAM, 0);
};

std::string get(std::string_view path, std::string_view headers = "") {
  return fmt::format("GET {} HTTP/1.1\r\nConnection: close\r\n{}\r\n", path, headers);
}

std::string post(size_t size, std::string_view body = "", std::string_view headers = "") {
  return fmt::format(
      "POST / HTTP/1.1\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: {}\r\n{}\r\n{}", size,
      headers, body);
}

std::string reply_to(const Server& server, std::string_view bytes) { return Socket(server, bytes).read(); }

auto is_refusal(int status, const std::string& words) {
  return Catch::Matchers::Predicate<std::string>(
      [=](const std::string& reply) {
        return reply.starts_with(fmt::format("HTTP/1.1 {} ", status)) && reply.contains(words);
      },
      words);
}

const std::string chunked = "POST / HTTP/1.1\r\nContent-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n";

TEST_CASE("one connection carries requests of every shape") {
  const Server server;
  const Socket socket(server, chunked + "2\r\n[1\r\n1\r\n]\r\n0\r\n\r\nHEAD / HTTP/1.1\r\n\r\n");
  CHECK_THAT(socket.read(">"), EndsWith("<3>"));
  CHECK_THAT(socket.read("\r\n\r\n"), ContainsSubstring("Content-Length: 3"));
  socket.send(post(2, "", "Expect: 100-continue\r\n"));
  CHECK(socket.read("\r\n\r\n") == "HTTP/1.1 100 Continue\r\n\r\n");
  socket.send("{}");
  CHECK_THAT(socket.read(), EndsWith("<2>"));
}

TEST_CASE("a request past a limit is refused with that limit") {
  const Server server;
  constexpr size_t most = size_t{4} << 20U;
  const std::string long_line(40'000, 'a');
  CHECK_THAT(reply_to(server, post(most, std::string(most, ' '))), EndsWith("<4194304>"));
  CHECK_THAT(reply_to(server, post(most + 1)), is_refusal(413, "4 MiB"));
  CHECK_THAT(reply_to(server, chunked + "400001\r\n"), is_refusal(413, "4 MiB"));
  CHECK_THAT(reply_to(server, chunked + "1;" + long_line), is_refusal(400, "chunk"));
  CHECK_THAT(reply_to(server, get("/" + long_line)), is_refusal(431, "32 KiB"));
  CHECK_THAT(reply_to(server, get("/", "A: " + long_line + "\r\n")), is_refusal(431, "32 KiB"));
  CHECK_THAT(reply_to(server, post(257, std::string(257, '['))), is_refusal(400, "256 deep"));
  CHECK_THAT(reply_to(server, post(303, "\"\\\"" + std::string(300, '['))), EndsWith("<303>"));
  CHECK_THAT(reply_to(server, "\x16\x03\x01 hello"), is_refusal(400, "not valid HTTP"));
  CHECK_THAT(reply_to(server, get("/%")), is_refusal(400, "not a valid URL"));
}

TEST_CASE("a silent client is sent away") {
  const Server server(Config{{"rest.request.timeout.ms", "500"}});
  const Socket silent(server, "");
  // A machine that is slow enough may not have read the head by then.
  std::string reply;
  for (int attempt = 0; attempt < 20 && reply.empty(); ++attempt) reply = reply_to(server, post(2, "{"));
  CHECK_THAT(reply, is_refusal(408, "rest.request.timeout.ms"));
  CHECK(silent.read().empty());
}

TEST_CASE("stalled connections make room for new ones") {
  const Server server;
  std::list<Socket> stalled;
  while (stalled.size() < 256) stalled.emplace_back(server, post(2, "", "Expect: 100-continue\r\n")).read("\r\n\r\n");
  CHECK_THAT(reply_to(server, get("/")), EndsWith("<0>"));
  CHECK_THAT(stalled.front().read(), is_refusal(503, "256 connections"));
}

TEST_CASE("stalled uploads take bounded memory, and keep no small request out") {
  const Server server;
  std::list<Socket> stalled;
  const std::string nearly_whole = post(4'000'001, std::string(4'000'000, ' '));
  while (stalled.size() < 17) stalled.emplace_back(server, nearly_whole);
  CHECK_THAT(Socket::first_reply(stalled), is_refusal(503, "64 MiB"));
  CHECK_THAT(reply_to(server, post(2, "{}")), EndsWith("<2>"));
}

TEST_CASE("slow handlers do not hold up other requests, and never the probes") {
  Server server;
  std::list<Socket> slow;
  while (slow.size() < 20) slow.emplace_back(server, get("/slow"));
  server.await_slow_requests(20);
  CHECK_THAT(reply_to(server, get("/")), EndsWith("<0>"));

  while (slow.size() < 129) slow.emplace_back(server, get("/slow"));
  CHECK_THAT(Socket::first_reply(slow), is_refusal(503, "128 requests"));
  CHECK_THAT(reply_to(server, get("/health/live")), EndsWith("<0>"));
  server.release();
  CHECK(std::ranges::count_if(slow, [](const Socket& each) { return each.read().ends_with("<0>"); }) == 128);
}

TEST_CASE("only the probes are served without credentials") {
  const Server server({{"rest.auth.username", "ann"}, {"rest.auth.password", "pw"}, {"rest.auth.token", "one,two"}});
  // ann:pw, and :two
  for (const char* credentials : {"Basic YW5uOnB3", "basic OnR3bw==", "Bearer one"}) {
    const std::string headers = fmt::format("Host: any.example\r\nAuthorization: {}\r\n", credentials);
    CHECK_THAT(reply_to(server, get("/", headers)), EndsWith("<0>"));
  }
  // ann:p, and ann:
  for (const char* credentials : {"Basic YW5uOnA=", "Basic YW5uOg==", "Basic", "Basic ====", "Bearer", "Bearer pw",
                                  "Bearer one,two", "Digest one", "one"}) {
    CHECK_THAT(reply_to(server, get("/", fmt::format("Authorization: {}\r\n", credentials))),
               is_refusal(401, "WWW-Authenticate"));
  }
  for (const char* path : {"/health", "/health/live", "/health/ready"})
    CHECK_THAT(reply_to(server, get(path)), EndsWith("<0>"));
  for (const char* path : {"/", "/metrics", "/health/x", "/health/../connectors", "/health/live/x"}) {
    CHECK_THAT(reply_to(server, get(path)), is_refusal(401, "Basic realm"));
  }
  CHECK_THAT(reply_to(server, post(1000)), is_refusal(401, "Connection: close"));
}

TEST_CASE("an address beyond loopback needs authentication, or the opt-out") {
  const auto check = [](const Config& keys) {
    const WorkerConfig worker(overlaid({{"listeners", "http://:8083"}}, keys));
    require_protection(worker.rest->listeners.back(), *worker.rest);
  };
  const Config certificates{{"ssl.keystore.location", STORES "client.p12"},
                            {"ssl.keystore.password", "store-secret"},
                            {"ssl.truststore.location", STORES "trust.jks"},
                            {"listeners", "https://:8443"},
                            {"ssl.client.auth", "required"}};
  for (const Config& keys :
       {Config{{"rest.auth.token", "a"}}, Config{{"rest.allow.unauthenticated", "true"}}, certificates}) {
    CHECK_NOTHROW(check(keys));
  }
  for (const Config& keys : {Config(), overlaid(certificates, {{"ssl.client.auth", "requested"}}),
                             overlaid(certificates, {{"listeners", "https://:8443,http://:8083"}})}) {
    CHECK_THROWS_WITH(check(keys), StartsWith("The REST API would be open to anyone"));
  }
}

}  // namespace
}  // namespace graft::core
