// The certificates and private keys in a PEM text, a PKCS12 file or a JKS file.
#pragma once

#include <openssl/types.h>

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace graft::tls {

struct Certificate {
  std::shared_ptr<X509> parsed;
  // False for one that is there only to complete a key's chain.
  bool is_trusted = true;
};

struct Store {
  std::vector<Certificate> certificates;
  std::vector<std::shared_ptr<EVP_PKEY>> keys;
};

struct Passwords {
  std::string store;
  // Without one, the keys are skipped.
  std::optional<std::string> key;
};

struct StoreError : std::runtime_error {
  enum class Cause : uint8_t { content, store_password, key_password };
  explicit StoreError(const std::string& message) : std::runtime_error(message) {}
  explicit StoreError(Cause password) : std::runtime_error("wrong password"), cause(password) {}
  Cause cause = Cause::content;
};

// All throw StoreError. The first tells the formats apart.
Store read_store(std::string_view content, const Passwords& passwords);
Store read_jks(std::string_view content, const Passwords& passwords);
Store read_pkcs12(std::string_view content, const Passwords& passwords);

std::string to_pem(const X509* certificate);
std::string to_pem(const EVP_PKEY* key);

// Owns what OpenSSL has parsed. Null means that it could not.
template <class T>
std::shared_ptr<T> parsed(T* object, void (*destroy)(T*), const char* what) {
  if (object == nullptr) throw StoreError(std::string(what) + " in it is damaged, or of an unknown kind");
  return {object, destroy};
}

template <class T>
T* from_der(T* (*decode)(T**, const unsigned char**, long), std::string_view der) {
  const auto* start = reinterpret_cast<const unsigned char*>(der.data());
  return decode(nullptr, &start, static_cast<long>(der.size()));
}

}  // namespace graft::tls
