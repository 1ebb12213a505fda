// An accepted socket, with or without TLS.
#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/write.hpp>
#include <functional>
#include <optional>

#include "core/config/rest_config.hpp"

namespace graft::core {

namespace asio = boost::asio;

// Throws boost::system::system_error.
inline asio::ssl::context server_tls(const RestConfig& config) {
  asio::ssl::context tls(asio::ssl::context::tls_server);
  SSL_CTX* raw = tls.native_handle();
  const tls::Protocols& protocols = config.protocols;
  SSL_CTX_set_min_proto_version(raw, protocols.has_1_2 ? TLS1_2_VERSION : TLS1_3_VERSION);
  SSL_CTX_set_max_proto_version(raw, protocols.has_1_3 ? TLS1_3_VERSION : TLS1_2_VERSION);
  if (!protocols.suites_1_2.empty()) SSL_CTX_set_cipher_list(raw, protocols.suites_1_2.c_str());
  if (!protocols.suites_1_3.empty()) SSL_CTX_set_ciphersuites(raw, protocols.suites_1_3.c_str());
  tls.use_certificate_chain(asio::buffer(config.pems.chain));
  tls.use_private_key(asio::buffer(config.pems.key), asio::ssl::context::pem);
  if (config.client_certificates != ClientCertificates::none) {
    tls.add_certificate_authority(asio::buffer(config.pems.authorities));
    tls.set_verify_mode(asio::ssl::verify_peer);
    // As in Java, any certificate of the store is trusted, not only a root.
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(raw), X509_V_FLAG_PARTIAL_CHAIN);
    // Without a name, OpenSSL fails a client that resumes its session.
    SSL_CTX_set_session_id_context(raw, reinterpret_cast<const unsigned char*>("graft"), 5);
  }
  return tls;
}

class Transport {
 public:
  using Done = std::function<void(boost::system::error_code, size_t)>;

  Transport(asio::ip::tcp::socket socket, asio::ssl::context* tls) : socket_(std::move(socket)) {
    if (tls != nullptr) secured_.emplace(socket_, *tls);
    std::ignore = socket_.set_option(asio::ip::tcp::no_delay(true), ignored_);
  }

  void shake_hands(Done done) {
    if (!secured_) return done({}, 0);
    secured_->async_handshake(asio::ssl::stream_base::server,
                              [done = std::move(done)](boost::system::error_code error) { done(error, 0); });
  }

  bool has_trusted_certificate() {
    return secured_ && SSL_get0_peer_certificate(secured_->native_handle()) != nullptr &&
           SSL_get_verify_result(secured_->native_handle()) == X509_V_OK;
  }

  void read(asio::mutable_buffer into, Done done) {
    secured_ ? secured_->async_read_some(into, std::move(done)) : discard(into, std::move(done));
  }

  // Reads without deciphering.
  void discard(asio::mutable_buffer into, Done done) { socket_.async_read_some(into, std::move(done)); }

  void write(const std::string& bytes, Done done) {
    secured_ ? asio::async_write(*secured_, asio::buffer(bytes), std::move(done))
             : asio::async_write(socket_, asio::buffer(bytes), std::move(done));
  }

  void stop_sending() { std::ignore = socket_.shutdown(asio::socket_base::shutdown_send, ignored_); }
  void cancel() { std::ignore = socket_.cancel(ignored_); }
  void close() { std::ignore = socket_.close(ignored_); }

 private:
  asio::ip::tcp::socket socket_;
  std::optional<asio::ssl::stream<asio::ip::tcp::socket&>> secured_;
  boost::system::error_code ignored_;
};

}  // namespace graft::core
