// Signature Version 4, with credentials from AWS's default chain.
#pragma once

#include "common/aws/signing.hpp"
#include "endpoint.hpp"

namespace graft::neptune {

using aws::Headers;

class Signer {
 public:
  // Does no I/O, and leaves AWS's libraries asleep until there is something to sign. `endpoint` must outlive it.
  explicit Signer(const Endpoint& endpoint) : endpoint_(endpoint), chain_({endpoint.profile}) {}

  // The headers of a GET without a body: Host, and those of the signature if there is one.
  Headers headers(Call call, std::string_view path, int64_t seconds_since_1970);

  // What to throw when the server denies access. The first time, that is a retry with credentials fetched anew.
  Error denied(std::string_view reason);
  void accepted() { was_denied_ = false; }

 private:
  const Endpoint& endpoint_;
  aws::CredentialChain chain_;
  bool lacks_credentials_ = false;
  bool was_denied_ = false;
};

}  // namespace graft::neptune
