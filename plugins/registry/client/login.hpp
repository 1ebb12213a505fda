// Who we are to the registry: a password, a fixed token, or a token from an OAuth issuer.
#pragma once

#include "http.hpp"

namespace graft::registry {

// Seconds on a clock that never goes back.
int64_t steady_seconds();

class Login {
 public:
  static Options options();

  explicit Login(const Settings& settings);

  // `request.login` arrives holding that of the URL. May ask the issuer for a token.
  void sign(Request& request, Http& http, Call call);

  // Whether there was an issued token, so that a new one is worth a try.
  bool forget_token();

 private:
  void fetch_token(Http& http, Call call);

  std::string user_info_;
  std::string token_;
  std::vector<std::string> headers_;
  Request issuer_;
  int64_t renew_at_ = 0;
};

}  // namespace graft::registry
