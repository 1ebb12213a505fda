// From the client keys in users' configs, which are Java's, to librdkafka's.
#pragma once

#include <vector>

#include "core/config/client_security.hpp"

namespace graft::core {

struct ClientSettings {
  Config native;
  std::vector<std::string> ignored;
  std::optional<MskIam> iam;
};

// Kafka Connect's name for a sink's consumer group.
std::string group_of(const std::string& connector);

// These throw GRAFT_FATAL for a security setting that cannot be honoured, such as a store that has gone.
ClientSettings consumer_settings(const Config& typed, size_t prefetch_bytes);
ClientSettings producer_settings(const Config& typed, size_t buffer_bytes);
ClientSettings admin_settings(const Config& typed);

}  // namespace graft::core
