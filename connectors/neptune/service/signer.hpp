// Signature Version 4, with credentials from AWS's default chain.
#pragma once

#include <memory>

#include "endpoint.hpp"

struct aws_credentials_provider;

namespace graft::neptune {

using Headers = std::vector<std::pair<std::string, std::string>>;

class Signer {
 public:
  // Does no I/O, and leaves AWS's libraries asleep until there is something to sign. `endpoint` must outlive it.
  explicit Signer(const Endpoint& endpoint) : endpoint_(endpoint) {}

  // The headers of a GET without a body: Host, and those of the signature if there is one.
  Headers headers(Call call, std::string_view path, int64_t seconds_since_1970);

  // What to throw when the server denies access. The first time, that is a retry with credentials fetched anew.
  Error denied(std::string_view reason);
  void accepted() { was_denied_ = false; }

 private:
  const Endpoint& endpoint_;
  std::shared_ptr<aws_credentials_provider> provider_;
  bool lacks_credentials_ = false;
  bool was_denied_ = false;
};

}  // namespace graft::neptune
