// What is wrong with the keys of Kafka's clients, found before a client is made.
#pragma once

#include "core/config/option_check.hpp"

namespace graft::core {

// For the clients of the kind `prefix` in the worker file `typed`. Gives the security keys that have no effect.
std::vector<std::string> check_worker_client(const Config& client, const std::string& prefix, const Config& typed,
                                             OptionCheck& check);

// For a connector's `overrides`, which stand behind `prefix` among its `settings`.
void check_overrides(const Config& inherited, const Values& settings, const std::string& prefix, OptionCheck& check);

}  // namespace graft::core
