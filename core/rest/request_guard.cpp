#include "core/rest/request_guard.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <algorithm>

#include "core/base/log.hpp"
#include "core/base/text.hpp"

namespace graft::core {
namespace {

// Empty if the text is not base64.
std::string decoded(std::string_view base64) {
  std::string bytes(base64.size(), '\0');
  const int size =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(base64.data()), static_cast<int>(base64.size()));
  bytes.resize(std::max(0, size - static_cast<int>(std::ranges::count(base64, '='))));
  return bytes;
}

}  // namespace

void require_protection(const Listener& listener, const RestConfig& config) {
  if (config.has_credentials() && !listener.is_https) {
    log(Level::warning,
        fmt::format("Credentials reach port {} unencrypted; use https://, or a proxy that does", listener.port));
  }
  if (config.has_credentials() || config.needs_certificate(listener) || config.allows_anyone) return;
  throw std::runtime_error(fmt::format(
      "The REST API would be open to anyone who can reach {}:{}. Set rest.auth.username and rest.auth.password, or "
      "rest.auth.token; listen on 127.0.0.1; or accept that with rest.allow.unauthenticated=true",
      listener.host, listener.port));
}

bool is_health_probe(const Request& request) {
  const std::vector<std::string>& path = request.path;
  return request.method == "GET" && !path.empty() && path[0] == "health" &&
         (path.size() == 1 || (path.size() == 2 && (path[1] == "live" || path[1] == "ready")));
}

RequestGuard::RequestGuard(const RestConfig& config) : config_(config) {
  for (const auto& [user, password] : config.passwords) logins_.push_back(digest_of(user + ":" + password));
  for (const std::string& token : config.tokens) tokens_.push_back(digest_of(token));
}

std::optional<Response> RequestGuard::refusal(const Request& head, const Arrival& arrival) const {
  if (is_health_probe(head) && !arrival.has_body) return std::nullopt;
  // Not in the handshake, which would keep the probes out too.
  if (config_.needs_certificate(arrival.listener) && !arrival.has_trusted_certificate) {
    return error_response(403, "This worker needs a client certificate");
  }
  // First, so that a foreign page cannot have the browser ask for a password.
  if (auto refused = refuse_other_origins(head, arrival.listener)) return refused;
  if (auto refused = refuse_strangers(head)) return refused;
  // A form can post any other type without asking.
  const std::string type = lower(value_or(head.headers, "content-type"));
  if (arrival.has_body && trim(type.substr(0, type.find(';'))) != "application/json") {
    return error_response(415, "A body needs the header Content-Type: application/json");
  }
  return std::nullopt;
}

RequestGuard::Digest RequestGuard::digest_of(std::string_view secret) {
  Digest digest{};
  if (EVP_Digest(secret.data(), secret.size(), digest.data(), nullptr, EVP_sha256(), nullptr) != 1) {
    throw std::runtime_error("OpenSSL cannot compute a digest");
  }
  return digest;
}

// The time that this takes tells nothing of the known secrets, not even their lengths.
bool RequestGuard::is_among(std::string_view secret, const std::vector<Digest>& known) {
  const Digest given = digest_of(secret);
  bool is_found = false;
  for (const Digest& each : known) is_found |= CRYPTO_memcmp(each.data(), given.data(), given.size()) == 0;
  return is_found;
}

std::optional<Response> RequestGuard::refuse_strangers(const Request& head) const {
  if (!config_.has_credentials()) return std::nullopt;
  const std::string header = value_or(head.headers, "authorization");
  const std::string scheme = lower(header.substr(0, header.find(' ')));
  const std::string_view credentials = trim(std::string_view(header).substr(scheme.size()));
  if (scheme == "bearer" && is_among(credentials, tokens_)) return std::nullopt;
  if (scheme == "basic") {
    const std::string login = decoded(credentials);
    // A browser can only ask for a password, so a token serves as any user's.
    if (is_among(login, logins_) || is_among(login.substr(login.find(':') + 1), tokens_)) return std::nullopt;
  }
  Response refused = error_response(
      401, header.empty() ? "This worker needs a user and password, or a bearer token" : "The credentials are wrong");
  refused.headers["WWW-Authenticate"] =
      scheme == "bearer" ? R"(Bearer realm="Graft", error="invalid_token")" : R"(Basic realm="Graft", charset="UTF-8")";
  return refused;
}

bool RequestGuard::is_own_name(const std::string& host_and_port) const {
  if (host_and_port.starts_with('[')) return true;
  const std::string host = host_and_port.substr(0, host_and_port.find(':'));
  in_addr address{};
  return host.empty() || host == "localhost" || inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         host == lower(config_.advertised_host) ||
         std::ranges::any_of(config_.listeners, [&](const Listener& each) { return host == lower(each.host); });
}

std::optional<Response> RequestGuard::refuse_other_origins(const Request& head, const Listener& listener) const {
  const std::string host = lower(value_or(head.headers, "host"));
  const std::string origin = lower(value_or(head.headers, "origin"));
  // A page can point its own name at this address, and is then no longer of another origin to the browser. It gets
  // neither this worker's credentials nor its certificate that way.
  const bool accepts_any_name =
      config_.has_credentials() || listener.is_https || (config_.allows_anyone && origin.empty());
  if (!accepts_any_name && !is_own_name(host)) {
    return error_response(403, "This worker does not go by the request's host name; see rest.advertised.host.name");
  }
  // A proxy may add TLS to a plain listener.
  const bool is_own_origin = origin == "https://" + host || (!listener.is_https && origin == "http://" + host);
  const bool is_foreign = origin.empty() ? value_or(head.headers, "sec-fetch-site").ends_with("-site") &&
                                               value_or(head.headers, "sec-fetch-mode") != "navigate"
                                         : !is_own_origin;
  if (is_foreign) return error_response(403, "Requests from web pages of other origins are refused");
  return std::nullopt;
}

}  // namespace graft::core
