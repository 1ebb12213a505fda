#include "common/tls/ssl_keys.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <strings.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "common/tls/store.hpp"

namespace graft::tls {
namespace {

constexpr size_t largest_store = size_t{4} << 20U;

bool is_any_of(const std::string& value, std::initializer_list<const char*> choices) {
  return std::ranges::any_of(choices, [&](const char* choice) { return strcasecmp(value.c_str(), choice) == 0; });
}

std::string read_store_file(const std::string& path) {
  std::error_code error;
  // Fails for a pipe or a device, which might never end.
  const size_t size = std::filesystem::file_size(path, error);
  if (error) throw StoreError(error.message());
  if (size > largest_store) throw StoreError("it is over 4 MiB");
  std::string content(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(content.data(), static_cast<std::streamsize>(size))) {
    throw StoreError(std::strerror(errno));
  }
  return content;
}

// The key's certificate, then the issuer of each.
std::string chain_of(const EVP_PKEY* key, std::vector<Certificate> unused) {
  std::string chain;
  auto next = std::ranges::find_if(
      unused, [&](const auto& each) { return X509_check_private_key(each.parsed.get(), key) == 1; });
  while (next != unused.end()) {
    const std::shared_ptr<X509> last = next->parsed;
    chain += to_pem(last.get());
    std::erase_if(unused, [&](const auto& each) { return X509_cmp(each.parsed.get(), last.get()) == 0; });
    next = std::ranges::find_if(
        unused, [&](const auto& each) { return X509_check_issued(each.parsed.get(), last.get()) == X509_V_OK; });
  }
  return chain;
}

class Reader {
 public:
  explicit Reader(const std::map<std::string, std::string, std::less<>>& keys) : keys_(keys) {}
  Reader(const Reader&) = delete;
  // OpenSSL would report what is left here as the cause of this thread's next failure.
  ~Reader() { ERR_clear_error(); }

  std::string authorities() const {
    const std::string source = source_of("ssl.truststore.", "certificates");
    if (source.empty()) return "";
    std::string all;
    for (const Certificate& certificate : open(source, "ssl.truststore.password", std::nullopt).certificates) {
      if (certificate.is_trusted) all += to_pem(certificate.parsed.get());
    }
    if (all.empty()) throw KeyError(source, "it holds no certificate.");
    return all;
  }

  void add_identity(Pems& pems) const {
    const std::string chain_key = "ssl.keystore.certificate.chain";
    if (has("ssl.keystore.key") != has(chain_key)) {
      throw KeyError(has(chain_key) ? chain_key : "ssl.keystore.key", "a key and its certificate chain go together.");
    }
    const std::string source = source_of("ssl.keystore.", "key");
    if (source.empty()) return;
    Store store = open(source, "ssl.keystore.password", text(key_password_key()));
    if (has(chain_key)) store.certificates = open(chain_key, "ssl.keystore.password", std::nullopt).certificates;
    if (store.keys.size() != 1) {
      throw KeyError(source, fmt::format("it must hold one private key, and holds {}.", store.keys.size()));
    }
    pems.chain = chain_of(store.keys.front().get(), store.certificates);
    if (pems.chain.empty()) throw KeyError(source, "no certificate belongs to its private key.");
    pems.key = to_pem(store.keys.front().get());
  }

  bool verifies_host_name() const {
    const auto found = keys_.find("ssl.endpoint.identification.algorithm");
    if (found == keys_.end() || is_any_of(found->second, {"https"})) return true;
    if (is_any_of(found->second, {"", "none"})) return false;
    throw KeyError(found->first, "expected https, or nothing to accept any host name.");
  }

 private:
  std::string text(std::string_view key) const {
    const auto found = keys_.find(key);
    return found == keys_.end() ? "" : found->second;
  }
  bool has(std::string_view key) const { return !text(key).empty(); }
  std::string key_password_key() const {
    return has("ssl.key.password") ? "ssl.key.password" : "ssl.keystore.password";
  }

  // The key that holds the store or names its file, if any does.
  std::string source_of(const std::string& prefix, const char* inline_name) const {
    if (!is_any_of(text(prefix + "type"), {"", "PEM", "PKCS12", "JKS"})) {
      throw KeyError(prefix + "type", "expected PEM, PKCS12 or JKS.");
    }
    const std::string file = prefix + "location";
    const std::string inlined = prefix + inline_name;
    if (has(file) && has(inlined)) throw KeyError(file, fmt::format("{} is set too; keep one of them.", inlined));
    return has(file) ? file : has(inlined) ? inlined : "";
  }

  Store open(const std::string& source, const std::string& password_key,
             std::optional<std::string> key_password) const {
    const bool is_file = source.ends_with(".location");
    const std::string name = is_file ? text(source) : source;
    try {
      return read_store(is_file ? read_store_file(name) : text(source), {text(password_key), std::move(key_password)});
    } catch (const StoreError& error) {
      switch (error.cause) {
        case StoreError::Cause::content:
          throw KeyError(source, fmt::format("cannot read {}: {}.", is_file ? name : "the text", error.what()));
        case StoreError::Cause::store_password:
          throw KeyError(password_key,
                         fmt::format("the password of {} is {}.", name, has(password_key) ? "wrong" : "missing"));
        case StoreError::Cause::key_password:
          throw KeyError("ssl.key.password", fmt::format("the password of the private key in {} is {}.", name,
                                                         has("ssl.key.password") ? "wrong" : "missing"));
      }
      throw;
    }
  }

  const std::map<std::string, std::string, std::less<>>& keys_;
};

}  // namespace

Pems read_ssl_keys(const std::map<std::string, std::string, std::less<>>& keys) {
  const Reader reader(keys);
  Pems pems{.authorities = reader.authorities(), .verifies_host_name = reader.verifies_host_name()};
  reader.add_identity(pems);
  return pems;
}

}  // namespace graft::tls
