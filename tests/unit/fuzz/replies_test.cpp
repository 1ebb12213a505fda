// Whatever a server sends, the outcome is a value that can be shown, or an error.
#include <fmt/format.h>
#include <netinet/in.h>
#include <openssl/sha.h>
#include <sys/socket.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <thread>

#include "connectors/bolt/reader.hpp"
#include "connectors/bolt/tags.hpp"
#include "connectors/bolt/writer.hpp"
#include "connectors/neo4j/sources/outbox_entry.hpp"
#include "connectors/neo4j/sources/streams_values.hpp"
#include "connectors/neptune/gremlin/connection.hpp"
#include "core/plugin/call_frame.hpp"
#include "plugins/support/base64.hpp"
#include "plugins/support/json.hpp"
#include "tests/unit/support/fuzzing.hpp"

namespace graft::test {
namespace {

using namespace std::literals;
using Catch::Matchers::ContainsSubstring;
namespace tag = bolt::tag;

constexpr Fuzz of_replies{1000, mutated, GRAFT_FATAL};

// The items of a JSON list, one after another.
std::string packed(std::string_view json) {
  ArenaStorage storage;
  bolt::Writer out;
  for (const Value& item : items(parse_json(json, storage.arena()))) out.value(item);
  return std::string(out.bytes());
}

std::string structure(uint8_t tag, size_t count, std::string_view fields) {
  return std::string{static_cast<char>(0xB0 + count), static_cast<char>(tag)} + packed(fields);
}

bool read_packed(std::string_view bytes, Arena arena) {
  const Value value = bolt::Reader(bytes, arena).value();
  if (value.kind != GRAFT_MAP) to_json(neo4j::streams_value(value, arena));
  return !to_json(value).empty();
}

bool read_binary(std::string_view bytes, Arena arena) {
  return !to_json(gremlin::Decoder(bytes, arena).value()).empty();
}

std::string binary_sample() {
  ArenaStorage storage;
  gremlin::Encoder out(true);
  out.type(gremlin::map_type);
  out.count(4);
  out.put("list"sv);
  out.put(parse_json(R"([1, 2.5, true, "é", []])", storage.arena()));
  out.put("date"sv);
  out.put(make_moment(GRAFT_DATE_TIME, storage.arena().make(graft_moment{1'700'000'000, 5})));
  out.put("decimal"sv);
  out.type(gremlin::decimal_type);
  out.count(2);
  out.bare("123456789");
  out.put("steps"sv);
  gremlin::Traversal::write(out, [](auto& g) { g("by", gremlin::t_id, [](auto& child) { child("V", "a"sv); }); });
  return out.bytes;
}

// Answers one upgrade with `reply`, in which PROOF stands for the proof of the client's key, and hangs up.
void answer(int listener, std::string reply) {
  const int peer = accept(listener, nullptr, nullptr);
  std::string request;
  std::array<char, 1024> block{};
  const auto hear = [&] {
    const ssize_t size = recv(peer, block.data(), block.size(), 0);
    return size > 0 && !request.append(block.data(), size).empty();
  };
  while (!request.contains("\r\n\r\n") && hear()) continue;
  const std::string key = request.substr(request.find("Key: ") + 5, 24) + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(key.data()), key.size(), digest.data());
  std::string proof;
  append_base64(proof, std::string(digest.begin(), digest.end()));
  if (const size_t at = reply.find("PROOF"); at != std::string::npos) reply.replace(at, 5, proof);
  send(peer, reply.data(), reply.size(), MSG_NOSIGNAL);
  shutdown(peer, SHUT_WR);
  while (hear()) continue;
  close(peer);
}

}  // namespace

TEST_CASE("damaged PackStream", "[fuzz]") {
  const std::string node = structure(tag::node, 4, R"([1, ["A"], {"a": 1}, "4:1"])");
  const std::string link = structure(tag::unbound_relationship, 4, R"([7, "R", {}, "5:7"])");
  fuzz({packed(R"([{"a": [1, -300, 5000000000, 1.5, null, true], "a text of over fifteen bytes": {"b": "é"}}])"),
        "\xB3P\x92" + node + node + "\x91" + link + packed("[[1, 1, -1, 0]]"),
        structure(tag::duration, 4, "[1, 5000000000, 9223372036854775806, 1000000000]"),
        structure(tag::date_time, 3, "[5000000000, 100000, 64800]"),
        structure(tag::legacy_zoned_date_time, 3, R"([5000000000, 100000, "Europe/Oslo"])"),
        "\x94" + structure(tag::date, 1, "[5000000000]") + structure(tag::time, 2, "[5000000000, 64800]") +
            structure(tag::local_time, 1, "[5000000000]") + structure(tag::local_date_time, 2, "[5000000000, 100000]"),
        structure(tag::point_3d, 4, "[4979, 1.5, 2.5, 3.5]")},
       of_replies, read_packed);
}

TEST_CASE("damaged entries of the outbox", "[fuzz]") {
  const std::string entry = packed(R"([4, 41, 1700, "ann", 5, 9, ["t", "Plant", "tag", "Long"], [["Plant", ["tag"]]],
      2, 0, 12, 1, 1, 1, 2, 3, 7,   1, 0, 12, 1, 1, 0, 1, 2, 3, 7, 0, 1, 2, 3, [8],
      3, 0, 5, 1, 12, 1, 1, 1, 2, 3, 7, 13, 0, 0, 0,   6, 0, 3, "key", "text"])");
  fuzz({entry}, {500, mutated, GRAFT_FATAL}, [](std::string_view bytes, Arena arena) {
    ArenaVector<Record> records(arena);
    neo4j::add_entry_records(bytes, {"db1", 8, 100}, arena, records);
    return std::ranges::all_of(records.span(), [](const Record& each) { return !to_json(each.value).empty(); });
  });
}

TEST_CASE("damaged GraphBinary", "[fuzz]") { fuzz({binary_sample()}, of_replies, read_binary); }

TEST_CASE("damaged HTTP, WebSocket frames and Gremlin replies", "[fuzz]") {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  REQUIRE(bind(listener, reinterpret_cast<sockaddr*>(&address), size) + listen(listener, 1) == 0);
  getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size);
  const gremlin::Config config{{.address = {"127.0.0.1", ntohs(address.sin_port)},
                                .path = "/",
                                .host = "h",
                                .connect_timeout = 60'000,
                                .silence_timeout = 60'000}};
  neptune::Signer signer(config.endpoint);

  // A status of 200 without an id or a message, then a list of one traverser. It comes in two frames, around a pong.
  const std::string message =
      "\x81\1\0\0\0\xC8\1\0\0\0\0\0\0\0\0\x09\0\0\0\0\1\x21\0\0\0\0\0\0\0\0\1"s + binary_sample();
  const std::string reply = "HTTP/1.1 101 OK\r\nSec-WebSocket-Accept: PROOF\r\n\r\n\x02\x04" + message.substr(0, 4) +
                            "\x8A\x01p\x80\x7E\0"s + static_cast<char>(message.size() - 4) + message.substr(4);
  fuzz({reply}, {100, mutated, GRAFT_FATAL}, [&](std::string_view bytes, Arena arena) {
    const std::jthread server(answer, listener, std::string(bytes));
    core::CallFrame frame(arena);
    const Call call(frame.raw());
    try {
      return gremlin::Connection(call, config, signer).receive(call, arena).results.size() == 1;
    } catch (const Error& error) {
      if (error.status() != GRAFT_RETRY && error.status() != GRAFT_TOO_LARGE) throw;
      return false;
    }
  });
  close(listener);
}

TEST_CASE("nested lists cannot each claim the whole reply") {
  for (const auto& [read, head] : {std::pair{&read_packed, "\xD5\x80\0"s}, {&read_binary, "\x09\0\0\0\x80\0"s}}) {
    std::string bytes;
    for (int level = 0; level < 120; ++level) bytes += head;
    ArenaStorage storage;
    CHECK_THROWS_WITH(read(bytes + std::string(70'000, '\xFE'), storage.arena()), ContainsSubstring("cut short"));
    CHECK(storage.bytes() < 5'000'000);
  }
}

TEST_CASE("a traversal within lists does not double its text at each level") {
  std::string bytes = "\3\0\0\0\0\1\""s;
  for (int level = 0; level < 60; ++level)
    bytes = "\x15\0\0\0\0\1\0\0\0\1V\0\0\0\1\x09\0\0\0\0\1"s + bytes + "\0\0\0\0"s;
  ArenaStorage storage;
  CHECK_THROWS_WITH(read_binary(bytes, storage.arena()), ContainsSubstring("too deeply"));
}

TEST_CASE("what is out of range in a reply is the reply's fault") {
  ArenaStorage storage;
  const auto is_refused = ContainsSubstring("cannot read the server's reply");
  CHECK_THROWS_WITH(read_binary("\x23\0\0\0\0\0"s, storage.arena()), is_refused);
  CHECK_THROWS_WITH(read_binary("\x88\0\0\0\0\1\1\1\0\0\0\0\0\0\0\0\x80\0\0\0"s, storage.arena()), is_refused);
  CHECK_THROWS_WITH(read_packed(structure(tag::time, 2, "[0, -2147483648]"), storage.arena()), is_refused);
  CHECK_THROWS_WITH(read_packed(structure(tag::date_time, 3, "[0, 0, -2147483648]"), storage.arena()), is_refused);
}

}  // namespace graft::test
