#include "websocket.hpp"

#include <fmt/format.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include "plugins/support/base64.hpp"

namespace graft::gremlin {
namespace {

constexpr uint8_t is_final = 0x80;
constexpr uint8_t is_masked = 0x80;
constexpr uint8_t two_byte_size = 126;
constexpr uint8_t eight_byte_size = 127;
constexpr uint64_t message_too_big = 1009;
constexpr size_t largest_message = size_t{1} << 30U;

template <size_t size>
std::array<unsigned char, size> random_bytes() {
  std::array<unsigned char, size> bytes{};
  if (RAND_bytes(bytes.data(), size) != 1) throw fatal("the system gives no random numbers");
  return bytes;
}

std::string base64(std::span<const unsigned char> bytes) {
  std::string encoded;
  append_base64(encoded, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  return encoded;
}

std::string proof_of(std::string key) {
  key += "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(key.data()), key.size(), digest.data());
  return base64(digest);
}

uint64_t number_in(std::string_view bytes) {
  uint64_t number = 0;
  for (const char byte : bytes) number = number << 8U | static_cast<uint8_t>(byte);
  return number;
}

}  // namespace

WebSocket::WebSocket(Call call, const neptune::Endpoint& endpoint, neptune::Headers headers)
    : peer_(endpoint.address.name()), socket_(call, endpoint.address, endpoint.tls, endpoint.connect_timeout) {
  const std::string key = base64(random_bytes<16>());
  headers.insert(headers.end(), {{"Upgrade", "websocket"},
                                 {"Connection", "Upgrade"},
                                 {"Sec-WebSocket-Version", "13"},
                                 {"Sec-WebSocket-Key", key}});
  try {
    HttpReply reply = http_get(call, socket_, endpoint.path, headers);
    if (reply.status != 101 || reply.websocket_accept != proof_of(key)) refusal_ = std::move(reply);
  } catch (const Error& error) {
    if (error.status() != GRAFT_RETRY || endpoint.tls.enabled) throw;
    throw retry(fmt::format("{}. If the server requires TLS, use wss://", error.what()));
  }
  socket_.set_timeout(endpoint.silence_timeout);
}

void WebSocket::send_frame(Call call, Opcode opcode, std::string_view payload) {
  const size_t size = payload.size();
  const size_t size_bytes = size < two_byte_size ? 0 : size <= UINT16_MAX ? 2 : 8;
  frame_.assign(1, static_cast<char>(is_final | opcode));
  frame_ += static_cast<char>(is_masked | (size_bytes == 0 ? size : size_bytes == 2 ? two_byte_size : eight_byte_size));
  for (size_t byte = size_bytes; byte-- > 0;) frame_ += static_cast<char>(size >> (8 * byte));
  const auto mask = random_bytes<4>();
  frame_.append(mask.begin(), mask.end());
  const size_t start = frame_.size();
  frame_ += payload;
  char* masked = frame_.data() + start;
  for (size_t index = 0; index < size; ++index) masked[index] = static_cast<char>(masked[index] ^ mask[index % 4]);
  socket_.send(call, frame_);
}

std::string_view WebSocket::receive(Call call) {
  message_.clear();
  for (;;) {
    const uint64_t head = number_in(socket_.receive(call, 2));
    const auto opcode = static_cast<uint8_t>(head >> 8U & 0x0FU);
    uint64_t size = head & 0x7FU;
    if (size >= two_byte_size) size = number_in(socket_.receive(call, size == two_byte_size ? 2 : 8));
    if ((head & is_masked) != 0 || size > largest_message - message_.size()) {
      throw fatal(fmt::format("{} sent a frame that is masked, or a message of over 1 GiB", peer_));
    }
    const std::string_view payload = socket_.receive(call, size);
    if (opcode == close) {
      const uint64_t reason = number_in(payload.substr(0, 2));
      if (reason == message_too_big) throw too_large(fmt::format("the request is larger than {} accepts", peer_));
      throw retry(fmt::format("{} has closed the connection (code {})", peer_, reason));
    }
    if (opcode == ping) send_frame(call, pong, payload);
    if (opcode == ping || opcode == pong) continue;
    message_ += payload;
    if ((head >> 8U & is_final) != 0) return message_;
  }
}

}  // namespace graft::gremlin
