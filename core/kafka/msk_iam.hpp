// The OAUTHBEARER tokens that Amazon MSK takes: a presigned request to connect.
#pragma once

#include "core/base/clock.hpp"
#include "core/config/client_security.hpp"

namespace graft::core {

struct Token {
  std::string text;
  Millis expiry;  // since 1970
};

class MskTokens {
 public:
  explicit MskTokens(const MskIam& iam) : iam_(iam), chain_(iam.identity) {}

  // Throws std::runtime_error without credentials.
  Token next(const std::function<bool()>& gives_up);

 private:
  MskIam iam_;
  aws::CredentialChain chain_;
};

}  // namespace graft::core
