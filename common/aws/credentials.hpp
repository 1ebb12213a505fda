// AWS's default chain of credentials.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

struct aws_credentials;
struct aws_credentials_provider;

namespace graft::aws {

using Credentials = std::shared_ptr<const aws_credentials>;

inline constexpr std::string_view no_credentials =
    "no AWS credentials were found in the environment, the profile files, a web identity, the container or the "
    "instance";

struct Failure : std::runtime_error {
  // Adds the last error of AWS's libraries.
  explicit Failure(std::string_view action);
};

// Any part may be empty.
struct Identity {
  std::string profile;
  // A role to assume with the chain's credentials.
  std::string role;
  std::string session_name;
  std::string external_id;
};

class CredentialChain {
 public:
  // Does no I/O, and leaves AWS's libraries asleep until the first fetch.
  explicit CredentialChain(Identity identity) : identity_(std::move(identity)) {}

  // Keeps them until shortly before they expire. Null if there are none, or once `gives_up`. Throws Failure.
  Credentials fetch(const std::function<bool()>& gives_up);
  void forget() { provider_.reset(); }

 private:
  Identity identity_;
  std::shared_ptr<aws_credentials_provider> provider_;
};

}  // namespace graft::aws
