// The client against a scripted peer, for what a real server does not do on request.
#include <arpa/inet.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <functional>
#include <thread>

#include "connectors/bolt/client.hpp"
#include "connectors/bolt/tags.hpp"
#include "core/plugin/call_frame.hpp"
#include "plugins/support/json.hpp"

using namespace graft;
using namespace std::string_literals;
using Catch::Matchers::ContainsSubstring;
namespace tag = bolt::tag;

namespace {

// One accepted connection. It blocks, and reads nothing while it writes.
class Peer {
 public:
  explicit Peer(int socket) : socket_(socket) {}
  ~Peer() { close(socket_); }

  std::string read(size_t count) const {
    std::string bytes(count, 0);
    return count == 0 || recv(socket_, bytes.data(), count, MSG_WAITALL) == static_cast<ssize_t>(count) ? bytes : "";
  }
  void write(std::string_view bytes) const { send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

  // The next request's tag; 0 once the client has gone.
  uint8_t request() const {
    std::string message;
    for (std::string head = read(2); !head.empty() && head != "\0\0"s; head = read(2)) {
      message += read(static_cast<uint8_t>(head[0]) * 256U + static_cast<uint8_t>(head[1]));
    }
    return message.size() < 2 ? 0 : static_cast<uint8_t>(message[1]);
  }

  void reply(uint8_t tag, std::string_view json = "{}") const {
    ArenaStorage storage;
    bolt::Writer out;
    out.structure(tag, tag == tag::ignored ? 0 : 1);
    if (tag != tag::ignored) out.value(parse_json(json, storage.arena()));
    write(std::string{static_cast<char>(out.size() >> 8), static_cast<char>(out.size())} + std::string(out.bytes()) +
          "\0\0"s);
  }

  void greet(std::string_view hello = "{}") const {
    read(20);
    write("\0\0\4\4"s);
    request();
    reply(tag::success, hello);
  }

  void agree_to_all() const {
    while (request() != 0) reply(tag::success);
  }

  void ignore_all() const {
    while (request() != 0) continue;
  }

 private:
  int socket_;
};

// Plays each script to one connection, in turn.
class Fixture {
 public:
  using Script = std::function<void(const Peer&)>;

  explicit Fixture(std::vector<Script> scripts) {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    REQUIRE(bind(listener_, reinterpret_cast<sockaddr*>(&address), size) == 0);
    REQUIRE(listen(listener_, 4) == 0);
    getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size);
    config.seeds = {{"127.0.0.1", ntohs(address.sin_port)}};
    server_ = std::thread([this, scripts = std::move(scripts)] {
      for (const Script& script : scripts) script(Peer(accept(listener_, nullptr, nullptr)));
    });
  }

  ~Fixture() {
    client_.reset();
    shutdown(listener_, SHUT_RDWR);
    server_.join();
    close(listener_);
  }

  Call call() { return Call(frame_.raw()); }
  bolt::Connection& connection() { return client_->connection(call()); }

  graft_status status_of_query() {
    return call().guarded([&] { connection().query(call(), "RETURN 1"); });
  }

  bolt::Config config;
  std::stop_source cancel;

 private:
  int listener_ = socket(AF_INET, SOCK_STREAM, 0);
  ArenaStorage storage_;
  core::CallFrame frame_{storage_.arena(), cancel.get_token()};
  std::optional<bolt::Client> client_{config};
  std::thread server_;
};

}  // namespace

TEST_CASE("large requests and large replies pass each other") {
  constexpr size_t row_count = 300;
  Fixture fixture({[](const Peer& peer) {
    peer.greet();
    const std::string row = "[\"" + std::string(60'000, 'r') + "\"]";
    peer.request();
    peer.reply(tag::success);
    peer.request();
    for (size_t index = 0; index < row_count; ++index) {
      peer.write("\0\0"s);
      peer.reply(tag::record, row);
    }
    peer.reply(tag::success);
    peer.agree_to_all();
  }});
  bolt::Connection& connection = fixture.connection();
  connection.run("first");
  connection.run(std::string(20'000'000, 'q'));
  const auto results = connection.sync(fixture.call());
  REQUIRE(results.size() == 2);
  REQUIRE(results[0].rows.size() == row_count);
  CHECK(view(items(results[0].rows.back())[0]).size() == 60'000);
}

TEST_CASE("a transaction is one round trip, and a refusal names its statement and leaves the connection usable") {
  std::vector<uint8_t> requests;
  {
    Fixture fixture({[&](const Peer& peer) {
      peer.greet();
      for (int count = 0; count < 6; ++count) requests.push_back(peer.request());
      for (int count = 0; count < 3; ++count) peer.reply(tag::success);
      peer.reply(tag::failure, R"({"code":"Neo.ClientError.Statement.TypeError","message":"a\u0000b"})");
      for (int count = 0; count < 2; ++count) peer.reply(tag::ignored);
      requests.push_back(peer.request());
      peer.reply(tag::success);
      peer.agree_to_all();
    }});
    bolt::Connection& connection = fixture.connection();
    connection.begin();
    connection.run("good");
    const size_t bad = connection.run("bad", bolt::Connection::no_parameters, 1);
    connection.commit();
    try {
      connection.sync(fixture.call());
      FAIL("the refusal went unseen");
    } catch (const bolt::Failure& failure) {
      CHECK(failure.statement() == bad);
      CHECK(failure.status() == GRAFT_BAD_RECORD);
      CHECK(failure.what() == "a?b (Neo.ClientError.Statement.TypeError)"s);
    }
    REQUIRE(connection.is_ready());
    CHECK(fixture.status_of_query() == GRAFT_OK);
  }
  CHECK(requests == std::vector{tag::begin, tag::run, tag::pull, tag::run, tag::pull, tag::commit, tag::reset});
}

TEST_CASE("a lost connection is a retry, and the next call connects again") {
  Fixture fixture({[](const Peer& peer) {
                     peer.greet();
                     peer.request();
                   },
                   [](const Peer& peer) {
                     peer.greet(R"({"patch_bolt":["utc"]})");
                     peer.agree_to_all();
                   }});
  CHECK(fixture.connection().dialect() == bolt::Dialect::local_seconds);
  CHECK(fixture.status_of_query() == GRAFT_RETRY);
  CHECK(fixture.status_of_query() == GRAFT_OK);
  CHECK(fixture.connection().dialect() == bolt::Dialect::utc);
}

TEST_CASE("an unfinished transaction is not carried on") {
  Fixture fixture({[](const Peer& peer) {
                     peer.greet(R"({"server":"first"})");
                     peer.agree_to_all();
                   },
                   [](const Peer& peer) { peer.greet(R"({"server":"second"})"); }});
  bolt::Connection& connection = fixture.connection();
  connection.begin();
  connection.query(fixture.call(), "CREATE ()");
  CHECK(fixture.connection().server() == "second");
}

TEST_CASE("a silent server is given up after the time that it hints at") {
  Fixture fixture({[](const Peer& peer) {
    peer.greet(R"({"hints":{"connection.recv_timeout_seconds":1}})");
    peer.ignore_all();
  }});
  CHECK_THROWS_WITH(fixture.connection().query(fixture.call(), "RETURN 1"), ContainsSubstring("for 1000 ms"));
}

TEST_CASE("a server that never greets is given up after the connect timeout") {
  Fixture fixture({[](const Peer& peer) { peer.ignore_all(); }});
  fixture.config.connect_timeout = 100;
  CHECK(fixture.status_of_query() == GRAFT_RETRY);
}

TEST_CASE("a wait ends when the call is cancelled") {
  for (const bool greets : {false, true}) {
    std::stop_source cancel;
    Fixture fixture({[&](const Peer& peer) {
      if (greets) peer.greet();
      peer.read(1);
      cancel.request_stop();
      peer.ignore_all();
    }});
    const std::stop_callback forward(cancel.get_token(), [&] { fixture.cancel.request_stop(); });
    CHECK(fixture.status_of_query() == GRAFT_CANCELLED);
  }
}

TEST_CASE("a port that is not Bolt's is fatal, with the cause") {
  for (const auto& [answer, cause] : {std::pair{"HTTP"s, "speaks HTTP"}, {"\0\0\0\0"s, "4.4 or later"}}) {
    Fixture fixture({[&](const Peer& peer) {
      peer.read(20);
      peer.write(answer);
    }});
    CHECK_THROWS_WITH(fixture.connection(), ContainsSubstring(cause));
  }
}
