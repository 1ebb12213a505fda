#include "common/tls/store.hpp"

#include <fmt/format.h>
#include <openssl/pem.h>

#include <algorithm>

namespace graft::tls {
namespace {

constexpr std::string_view begin_mark = "-----BEGIN ";
constexpr std::string_view dashes = "-----";

using Memory = std::unique_ptr<BIO, decltype(&BIO_free)>;

// A properties file turns line breaks into spaces, or into nothing.
std::string with_line_breaks(std::string_view label, std::string body) {
  const bool has_headers = body.contains(':');
  if (has_headers) return fmt::format("-----BEGIN {0}-----{1}-----END {0}-----\n", label, body);
  std::erase_if(body, [](unsigned char each) { return std::isspace(each) != 0; });
  std::string lines;
  for (size_t at = 0; at < body.size(); at += 64) lines += body.substr(at, 64) + '\n';
  return fmt::format("-----BEGIN {0}-----\n{1}-----END {0}-----\n", label, lines);
}

std::shared_ptr<EVP_PKEY> read_pem_key(const std::string& block, BIO* input, std::string password) {
  // Given a password, even an empty one, OpenSSL never asks the terminal for another.
  EVP_PKEY* key = PEM_read_bio_PrivateKey(input, nullptr, nullptr, password.data());
  if (key == nullptr && block.contains("ENCRYPTED")) throw StoreError(StoreError::Cause::key_password);
  return parsed(key, EVP_PKEY_free, "a private key");
}

Store read_pem(std::string_view text, const Passwords& passwords) {
  Store store;
  for (size_t start = text.find(begin_mark); start != std::string_view::npos; start = text.find(begin_mark)) {
    text.remove_prefix(start + begin_mark.size());
    const std::string_view label = text.substr(0, text.find(dashes));
    const size_t body = label.size() + dashes.size();
    const size_t end = text.find("-----END ", body);
    if (end == std::string_view::npos) throw StoreError("a PEM block in it has no END line");
    const std::string block = with_line_breaks(label, std::string(text.substr(body, end - body)));
    text.remove_prefix(end);
    const Memory input(BIO_new_mem_buf(block.data(), static_cast<int>(block.size())), BIO_free);
    if (label.ends_with("CERTIFICATE")) {
      char no_password = '\0';
      store.certificates.push_back(
          {parsed(PEM_read_bio_X509_AUX(input.get(), nullptr, nullptr, &no_password), X509_free, "a certificate")});
    } else if (label.ends_with("PRIVATE KEY") && passwords.key) {
      store.keys.push_back(read_pem_key(block, input.get(), *passwords.key));
    }
  }
  return store;
}

std::string written(const auto& write) {
  const Memory output(BIO_new(BIO_s_mem()), BIO_free);
  if (write(output.get()) != 1) throw StoreError("a part of it cannot be written as PEM");
  char* text = nullptr;
  const long size = BIO_get_mem_data(output.get(), &text);
  return {text, static_cast<size_t>(size)};
}

}  // namespace

Store read_store(std::string_view content, const Passwords& passwords) {
  if (content.starts_with("\xFE\xED\xFE\xED")) return read_jks(content, passwords);
  if (content.starts_with("\xCE\xCE\xCE\xCE")) {
    throw StoreError("it is a JCEKS store; convert it with keytool -importkeystore -deststoretype PKCS12");
  }
  return content.contains(begin_mark) ? read_pem(content, passwords) : read_pkcs12(content, passwords);
}

std::string to_pem(const X509* certificate) {
  return written([&](BIO* output) { return PEM_write_bio_X509(output, certificate); });
}

std::string to_pem(const EVP_PKEY* key) {
  return written(
      [&](BIO* output) { return PEM_write_bio_PrivateKey(output, key, nullptr, nullptr, 0, nullptr, nullptr); });
}

}  // namespace graft::tls
