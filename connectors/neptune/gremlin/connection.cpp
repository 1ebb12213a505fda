#include "connection.hpp"

#include <fmt/format.h>

#include <ctime>
#include <random>

#include "plugins/support/base64.hpp"

namespace graft::gremlin {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view media_type = "application/vnd.graphbinary-v1.0";
constexpr uint8_t version = 0x81;
constexpr int32_t results_per_part = 1000;

enum Status : uint16_t { done = 200, no_content = 204, partial = 206, challenge = 407 };

// Neptune tells running queries apart by their request ids.
uint64_t random_number() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

}  // namespace

Connection::Connection(Call call, const Config& config, neptune::Signer& signer)
    : config_(config),
      socket_(call, config.endpoint, signer.headers(call, config.endpoint.path, std::time(nullptr))),
      request_number_(random_number()) {
  const std::optional<HttpReply>& reply = socket_.refusal();
  if (!reply) return;
  const std::string reason = neptune::read_refusal("", reply->body).message;
  if (reply->status == 403) throw signer.denied(reason);
  const std::string refusal =
      fmt::format("{} answers with HTTP status {}: {:.500}", config.endpoint.address.name(), reply->status, reason);
  if (reply->status == 408 || reply->status == 429 || reply->status >= 500) throw retry(refusal);
  throw fatal(refusal + ". The endpoint must be the WebSocket of Neptune, or of a TinkerPop 3.7 or 3.8 server");
}

Encoder& Connection::start(std::string_view operation, std::string_view processor, size_t argument_count) {
  message_.bytes.assign(1, static_cast<char>(media_type.size()));
  message_.bytes += media_type;
  message_.number(version);
  message_.number(uint64_t{0});
  message_.number(request_number_);
  message_.bare(operation);
  message_.bare(processor);
  message_.count(argument_count);
  return message_;
}

void Connection::send(Call call, std::string_view bytecode, int64_t timeout_ms) {
  is_awaiting_ = true;
  ++request_number_;
  Encoder& out = start("bytecode", "traversal", timeout_ms == 0 ? 3 : 4);
  out.put("gremlin"sv);
  out.bytes += bytecode;
  out.put("aliases"sv);
  out.type(map_type);
  out.count(1);
  out.put("g"sv);
  out.put(config_.traversal_source);
  out.put("batchSize"sv);
  out.put(Int{results_per_part});
  if (timeout_ms != 0) {
    out.put("evaluationTimeout"sv);
    out.put(make_int(timeout_ms));
  }
  socket_.send(call, out.bytes);
}

// The server then goes on with the request that it held back.
void Connection::log_on(Call call) {
  if (config_.username.empty()) throw fatal("the server asks who is there: set sink.username and sink.password");
  std::string token;
  append_base64(token, '\0' + config_.username + '\0' + config_.password);
  Encoder& out = start("authentication", "", 1);
  out.put("sasl"sv);
  out.put(token);
  socket_.send(call, out.bytes);
}

Part Connection::receive(Call call, Arena arena) {
  for (bool has_logged_on = false;; has_logged_on = true) {
    Decoder in(arena.copy(socket_.receive(call)), arena);
    if (in.number<uint8_t>() != version) {
      throw fatal("the server does not answer in GraphBinary: add GraphBinaryMessageSerializerV1 to its serializers");
    }
    if (in.number<uint8_t>() == 0) {
      in.take(sizeof(uint64_t));
      if (in.number<uint64_t>() != request_number_) throw retry("the server answered a request that was not made");
    }
    const auto status = in.number<int32_t>();
    const std::string_view message = in.number<uint8_t>() == 0 ? in.bare() : "";
    if (status == challenge && !has_logged_on) {
      log_on(call);
      continue;
    }
    Part part{.is_last = status != partial};
    if (status == done || status == partial) {
      in.bare_map();
      in.bare_map();
      for (const Value& traverser : items(in.value())) {
        if (items(traverser).size() != 2) throw fatal("cannot read the server's reply: a result is no traverser");
        part.results.push_back(items(traverser)[1]);
      }
      part.has_offset_dates = in.saw_offset_date();
    } else if (status != no_content) {
      part.refusal = neptune::read_refusal(std::to_string(status), message);
    }
    is_awaiting_ = !part.is_last;
    return part;
  }
}

}  // namespace graft::gremlin
