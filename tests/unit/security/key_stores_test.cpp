#include <openssl/pem.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fstream>

#include "common/tls/ssl_keys.hpp"
#include "common/tls/store.hpp"
#include "tests/unit/support/fuzzing.hpp"

namespace graft::tls {
namespace {

using Catch::Matchers::ContainsSubstring;
using Keys = std::map<std::string, std::string, std::less<>>;

std::string content_of(const std::string& name) {
  std::ifstream file(STORES + name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Keys key_store(const std::string& name, const char* password = "store-secret", const char* key_password = "") {
  return {{"ssl.keystore.location", STORES + name},
          {"ssl.keystore.password", password},
          {"ssl.key.password", key_password}};
}

Keys trust_store(const std::string& name, const char* password = "store-secret") {
  return {{"ssl.truststore.location", STORES + name}, {"ssl.truststore.password", password}};
}

Keys inline_identity(const std::string& chain, const std::string& key, const char* password = "") {
  return {{"ssl.keystore.certificate.chain", chain}, {"ssl.keystore.key", key}, {"ssl.key.password", password}};
}

std::string fault_of(const Keys& keys) {
  try {
    read_ssl_keys(keys);
    return "none";
  } catch (const KeyError& error) {
    return error.key + ": " + error.what();
  }
}

std::string authority() {
  std::string text = content_of("authority.pem");
  std::erase(text, '\r');
  return text;
}

std::string encrypted(const std::string& key) {
  const std::shared_ptr<BIO> output(BIO_new(BIO_s_mem()), BIO_free);
  PEM_write_bio_PKCS8PrivateKey(output.get(), read_store(key, {"", ""}).keys.at(0).get(), EVP_aes_256_cbc(),
                                "key-secret", 10, nullptr, nullptr);
  char* text = nullptr;
  const size_t size = BIO_get_mem_data(output.get(), &text);
  return {text, size};
}

TEST_CASE("every kind of trust store gives the same authority") {
  for (const char* name : {"authority.pem", "trust.jks", "trust.p12"}) {
    CHECK(read_ssl_keys(trust_store(name)).authorities == authority());
  }
  CHECK(read_ssl_keys(trust_store("trust.jks", "")).authorities == authority());
  CHECK(read_ssl_keys({{"ssl.truststore.certificates", authority() + authority()}}).authorities ==
        authority() + authority());
}

TEST_CASE("every kind of key store gives the same key and chain") {
  const Pems expected = read_ssl_keys(key_store("client.jks", "store-secret", "key-secret"));
  REQUIRE(expected.key.starts_with("-----BEGIN PRIVATE KEY-----\n"));
  REQUIRE(expected.chain.ends_with("-----\n" + authority()));
  const std::string own = expected.chain.substr(0, expected.chain.find(authority()));
  std::string on_one_line = expected.chain + expected.key;
  std::ranges::replace(on_one_line, '\n', ' ');

  for (const Keys& keys : {key_store("client.p12"), key_store("java8.p12"), key_store("bare.p12"),
                           inline_identity(on_one_line, on_one_line), inline_identity(authority() + own, expected.key),
                           inline_identity(expected.chain, encrypted(expected.key), "key-secret")}) {
    const Pems pems = read_ssl_keys(keys);
    CHECK(pems.chain == expected.chain);
    CHECK(pems.key == expected.key);
  }
  // The authority is only a link of the chain there.
  CHECK(read_ssl_keys(trust_store("client.jks")).authorities == own);
  CHECK(read_ssl_keys(trust_store("client.p12")).authorities == own);
}

TEST_CASE("a fault in a store is named with its key") {
  const Pems good = read_ssl_keys(key_store("client.p12"));
  const std::vector<std::tuple<Keys, std::string, std::string>> cases{
      {trust_store("trust.jks", "guess"), "ssl.truststore.password", "trust.jks is wrong"},
      {trust_store("trust.p12", "guess"), "ssl.truststore.password", "trust.p12 is wrong"},
      {trust_store("trust.p12", ""), "ssl.truststore.password", "is missing"},
      {key_store("client.jks", "guess", "key-secret"), "ssl.keystore.password", "is wrong"},
      {key_store("client.jks", "store-secret", "guess"), "ssl.key.password", "is wrong"},
      {key_store("client.jks"), "ssl.key.password", "is missing"},
      {key_store("client.p12", "store-secret", "guess"), "ssl.key.password", "is wrong"},
      {inline_identity(good.chain, encrypted(good.key), "guess"), "ssl.key.password", "is wrong"},
      {inline_identity(good.chain, encrypted(good.key)), "ssl.key.password", "is missing"},
      {inline_identity(authority(), good.key), "ssl.keystore.key", "no certificate belongs"},
      {inline_identity("", good.key), "ssl.keystore.key", "go together"},
      {key_store("trust.jks"), "ssl.keystore.location", "holds 0"},
      {key_store("both.jks", "store-secret", "key-secret"), "ssl.keystore.location", "holds 2"},
      {trust_store("absent"), "ssl.truststore.location", "No such file"},
      {trust_store(""), "ssl.truststore.location", "Is a directory"},
      {trust_store("log"), "ssl.truststore.location", "not PEM, PKCS12 or JKS"},
      {{{"ssl.truststore.certificates", good.key}}, "ssl.truststore.certificates", "no certificate"},
      {{{"ssl.truststore.certificates", good.chain.substr(0, 99)}}, "ssl.truststore.certificates", "no END line"},
      {{{"ssl.keystore.type", "PKCS11"}}, "ssl.keystore.type", "expected PEM"},
      {{{"ssl.endpoint.identification.algorithm", "ldaps"}}, "ssl.endpoint.identification.algorithm", "https"}};
  for (const auto& [keys, key, words] : cases) {
    CHECK_THAT(fault_of(keys),
               ContainsSubstring(key + ": ") && ContainsSubstring(words) && !ContainsSubstring("guess"));
  }
}

TEST_CASE("a damaged store is read or refused", "[fuzz]") {
  const Pems pems = read_ssl_keys(key_store("client.p12"));
  const std::vector<std::pair<std::string, Passwords>> samples{
      {content_of("client.jks"), {"", "key-secret"}},
      {content_of("bare.p12"), {"store-secret", "store-secret"}},
      {pems.chain + pems.key, {"", ""}}};
  for (const auto& [sample, passwords] : samples) {
    int refused = 0;
    for (unsigned round = 0; round < test::fuzz_rounds(1000); ++round) {
      try {
        for (const auto& key : read_store(test::mutated(sample, round), passwords).keys) to_pem(key.get());
      } catch (const StoreError&) {
        ++refused;
      }
    }
    CHECK(refused > 500);
  }
}

}  // namespace
}  // namespace graft::tls
