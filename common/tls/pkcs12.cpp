// PKCS12_parse knows one password, one key and nothing of trust, so the bags are read one by one.
#include <openssl/pkcs12.h>
#include <openssl/provider.h>

#include "common/tls/store.hpp"

namespace graft::tls {
namespace {

using Bags = STACK_OF(PKCS12_SAFEBAG);

// Older versions of keytool encrypt certificates with RC2, which is thus kept away from every connection.
OSSL_LIB_CTX* with_old_ciphers() {
  static OSSL_LIB_CTX* const library = [] {
    OSSL_LIB_CTX* made = OSSL_LIB_CTX_new();
    for (const char* provider : {"default", "legacy"}) OSSL_PROVIDER_load(made, provider);
    return made;
  }();
  return library;
}

// OpenSSL tells an empty password from none, and tools write both. Gives the one that fits.
const char* checked_password(PKCS12* file, const std::string& password) {
  if (PKCS12_mac_present(file) == 0 || PKCS12_verify_mac(file, password.c_str(), -1) == 1) return password.c_str();
  if (password.empty() && PKCS12_verify_mac(file, nullptr, 0) == 1) return nullptr;
  throw StoreError(StoreError::Cause::store_password);
}

Bags* unpack(PKCS7* safe, const char* password) {
  if (!PKCS7_type_is_encrypted(safe) || safe->d.encrypted == nullptr) return PKCS12_unpack_p7data(safe);
  const PKCS7_ENC_CONTENT& content = *safe->d.encrypted->enc_data;
  void* bags = PKCS12_item_decrypt_d2i_ex(content.algorithm, ASN1_ITEM_rptr(PKCS12_SAFEBAGS), password, -1,
                                          content.enc_data, 1, with_old_ciphers(), nullptr);
  if (bags == nullptr) {
    throw StoreError("its certificates cannot be decrypted; write it anew with keytool -importkeystore of Java 17");
  }
  return static_cast<Bags*>(bags);
}

// Java trusts what keytool has marked, and each key's own certificate.
bool is_trusted(const PKCS12_SAFEBAG* bag) {
  const auto mark = parsed(OBJ_txt2obj("2.16.840.1.113894.746875.1.1", 1), ASN1_OBJECT_free, "a mark");
  return X509at_get_attr_by_OBJ(PKCS12_SAFEBAG_get0_attrs(bag), mark.get(), -1) >= 0 ||
         PKCS12_SAFEBAG_get0_attr(bag, NID_localKeyID) != nullptr;
}

std::shared_ptr<EVP_PKEY> read_key(const PKCS12_SAFEBAG* bag, const char* password) {
  const PKCS8_PRIV_KEY_INFO* plain = PKCS12_SAFEBAG_get0_p8inf(bag);
  const std::unique_ptr<PKCS8_PRIV_KEY_INFO, decltype(&PKCS8_PRIV_KEY_INFO_free)> decrypted(
      plain == nullptr ? PKCS12_decrypt_skey_ex(bag, password, -1, with_old_ciphers(), nullptr) : nullptr,
      PKCS8_PRIV_KEY_INFO_free);
  if (plain == nullptr && !decrypted) throw StoreError(StoreError::Cause::key_password);
  return parsed(EVP_PKCS82PKEY(decrypted ? decrypted.get() : plain), EVP_PKEY_free, "a private key");
}

}  // namespace

Store read_pkcs12(std::string_view content, const Passwords& passwords) {
  const std::unique_ptr<PKCS12, decltype(&PKCS12_free)> file(from_der(d2i_PKCS12, content), PKCS12_free);
  if (!file) throw StoreError("it is not PEM, PKCS12 or JKS");
  const char* password = checked_password(file.get(), passwords.store);
  const auto safes = parsed<STACK_OF(PKCS7)>(
      PKCS12_unpack_authsafes(file.get()), [](STACK_OF(PKCS7) * all) { sk_PKCS7_pop_free(all, PKCS7_free); }, "a part");
  Store store;
  bool has_key = false;
  for (int safe = 0; safe < sk_PKCS7_num(safes.get()); ++safe) {
    const auto bags = parsed<Bags>(
        unpack(sk_PKCS7_value(safes.get(), safe), password),
        [](Bags* all) { sk_PKCS12_SAFEBAG_pop_free(all, PKCS12_SAFEBAG_free); }, "a part");
    for (int place = 0; place < sk_PKCS12_SAFEBAG_num(bags.get()); ++place) {
      const PKCS12_SAFEBAG* bag = sk_PKCS12_SAFEBAG_value(bags.get(), place);
      const int kind = PKCS12_SAFEBAG_get_nid(bag);
      if (kind == NID_certBag) {
        store.certificates.push_back(
            {parsed(PKCS12_SAFEBAG_get1_cert(bag), X509_free, "a certificate"), is_trusted(bag)});
      } else if (kind == NID_keyBag || kind == NID_pkcs8ShroudedKeyBag) {
        has_key = true;
        if (!passwords.key) continue;
        store.keys.push_back(read_key(bag, *passwords.key == passwords.store ? password : passwords.key->c_str()));
      }
    }
  }
  // Other tools mark nothing, and without a key there is no chain to complete.
  for (Certificate& certificate : store.certificates) certificate.is_trusted |= !has_key;
  return store;
}

}  // namespace graft::tls
