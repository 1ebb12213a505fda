// The security keys of a Kafka client, from Java's names or librdkafka's to what librdkafka is given.
#pragma once

#include <optional>
#include <vector>

#include "common/aws/credentials.hpp"
#include "common/tls/ssl_keys.hpp"
#include "core/config/config.hpp"

namespace graft::core {

struct MskIam {
  std::string region;
  aws::Identity identity;
};

struct ClientSecurity {
  Config native;
  std::vector<std::string> ignored;
  std::optional<MskIam> iam;
};

bool is_security_key(std::string_view key);

// Of all the keys of a client. Opens the stores, and throws tls::KeyError for a key that cannot be honoured.
ClientSecurity read_client_security(const Config& client);

}  // namespace graft::core
