// The security keys of a Kafka client while they are being read. Each is taken once, so what is left had no effect.
#pragma once

#include "core/config/client_security.hpp"

namespace graft::core {

// Removes the key, and gives its value or nothing.
inline std::string take(Config& keys, std::string_view key) {
  const auto found = keys.find(key);
  return found == keys.end() ? "" : std::move(keys.extract(found).mapped());
}

// Hands the keys that are set to librdkafka as they are.
void pass_on(Config& keys, std::initializer_list<std::string_view> names, ClientSecurity& security);

// Throws if one of these keys, which name Java code, is set.
void refuse_java_code(const Config& keys, std::initializer_list<std::string_view> names);

void read_tls(Config& keys, ClientSecurity& security);
void read_sasl(Config& keys, std::string_view brokers, ClientSecurity& security);

}  // namespace graft::core
