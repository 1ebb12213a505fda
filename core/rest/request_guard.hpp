// Decides from a request's head whether it may be served.
#pragma once

#include <array>
#include <optional>

#include "core/config/rest_config.hpp"
#include "core/rest/http.hpp"

namespace graft::core {

// What is known of a request beside its text.
struct Arrival {
  const Listener& listener;
  bool has_trusted_certificate = false;
  bool has_body = false;
};

// For a listener beyond loopback: throws if anybody could use it, unless that is wanted.
void require_protection(const Listener& listener, const RestConfig& config);

// Probes need no credentials.
bool is_health_probe(const Request& request);

class RequestGuard {
 public:
  // `config` must outlive it.
  explicit RequestGuard(const RestConfig& config);

  std::optional<Response> refusal(const Request& head, const Arrival& arrival) const;

 private:
  using Digest = std::array<unsigned char, 32>;

  static Digest digest_of(std::string_view secret);
  static bool is_among(std::string_view secret, const std::vector<Digest>& known);

  std::optional<Response> refuse_strangers(const Request& head) const;
  std::optional<Response> refuse_other_origins(const Request& head, const Listener& listener) const;
  bool is_own_name(const std::string& host_and_port) const;

  const RestConfig& config_;
  std::vector<Digest> logins_;
  std::vector<Digest> tokens_;
};

}  // namespace graft::core
