// Java's own store: a list of entries, then a SHA-1 of them and the password.
#include <openssl/pkcs12.h>
#include <openssl/sha.h>

#include "common/tls/store.hpp"

namespace graft::tls {
namespace {

constexpr size_t digest_size = SHA_DIGEST_LENGTH;
constexpr uint32_t key_entry = 1;
constexpr uint32_t certificate_entry = 2;

class Input {
 public:
  explicit Input(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(size_t size) {
    if (size > rest_.size()) throw StoreError("the JKS store is cut short or damaged");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  uint32_t number(size_t width = 4) {
    uint32_t value = 0;
    for (const unsigned char byte : take(width)) value = value << 8U | byte;
    return value;
  }
  std::string_view sized(size_t width = 4) { return take(number(width)); }
  size_t left() const { return rest_.size(); }

 private:
  std::string_view rest_;
};

std::string sha1(const std::string& bytes) {
  std::string digest(digest_size, '\0');
  EVP_Digest(bytes.data(), bytes.size(), reinterpret_cast<unsigned char*>(digest.data()), nullptr, EVP_sha1(), nullptr);
  return digest;
}

std::string utf16_of(const std::string& password) {
  int size = 0;
  unsigned char* units = OPENSSL_utf82uni(password.data(), static_cast<int>(password.size()), nullptr, &size);
  std::string without_terminator(units, units + std::max(size - 2, 0));
  OPENSSL_free(units);
  return without_terminator;
}

// The key lies between a salt and a checksum, under a stream of chained digests.
std::shared_ptr<EVP_PKEY> unprotect(std::string_view envelope, const std::string& password) {
  const auto info = parsed(from_der(d2i_X509_SIG, envelope), X509_SIG_free, "a private key");
  const ASN1_OCTET_STRING* octets = nullptr;
  X509_SIG_get0(info.get(), nullptr, &octets);
  Input input(
      {reinterpret_cast<const char*>(ASN1_STRING_get0_data(octets)), static_cast<size_t>(ASN1_STRING_length(octets))});
  std::string stream(input.take(digest_size));
  std::string key(input.take(input.left() - std::min(input.left(), digest_size)));
  for (size_t at = 0; at < key.size(); ++at) {
    if (at % digest_size == 0) stream = sha1(password + stream);
    key[at] = static_cast<char>(key[at] ^ stream[at % digest_size]);
  }
  if (sha1(password + key) != input.take(digest_size)) throw StoreError(StoreError::Cause::key_password);
  return parsed(from_der(d2i_AutoPrivateKey, key), EVP_PKEY_free, "a private key");
}

}  // namespace

Store read_jks(std::string_view content, const Passwords& passwords) {
  Input input(content.substr(4));
  const uint32_t version = input.number();
  if (version != 1 && version != 2) throw StoreError("the JKS store is of an unknown version");
  Store store;
  std::vector<std::string_view> protected_keys;
  for (uint32_t entries = input.number(); entries > 0; --entries) {
    const uint32_t kind = input.number();
    if (kind != key_entry && kind != certificate_entry) throw StoreError("the JKS store is damaged");
    input.sized(2);  // the alias
    input.take(8);   // the date
    if (kind == key_entry) protected_keys.push_back(input.sized());
    const uint32_t chain_size = kind == key_entry ? input.number() : 1;
    for (uint32_t place = 0; place < chain_size; ++place) {
      if (version == 2) input.sized(2);  // "X.509"
      store.certificates.push_back({parsed(from_der(d2i_X509, input.sized()), X509_free, "a certificate"), place == 0});
    }
  }
  const std::string entries(content.substr(0, content.size() - input.left()));
  const std::string_view digest = input.take(digest_size);
  // As in Java, the certificates can be read without the password.
  if (!passwords.store.empty() && sha1(utf16_of(passwords.store) + "Mighty Aphrodite" + entries) != digest) {
    throw StoreError(StoreError::Cause::store_password);
  }
  if (!passwords.key) return store;
  for (const std::string_view key : protected_keys) store.keys.push_back(unprotect(key, utf16_of(*passwords.key)));
  return store;
}

}  // namespace graft::tls
