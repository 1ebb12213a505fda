// The keys with which a worker joins others.
#pragma once

#include "core/config/worker_config.hpp"

namespace graft::core {

Options cluster_options();
// Nothing for a worker that runs alone. `clients` are the keys for every Kafka client.
std::optional<ClusterConfig> read_cluster(const Values& values, Config clients, OptionCheck& check);

// Whether a source with these producer keys commits its offsets with its records.
bool shares_transactions(const std::optional<ClusterConfig>& cluster, const Config& producer);

}  // namespace graft::core
