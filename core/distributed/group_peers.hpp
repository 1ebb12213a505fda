// The other workers: a consumer group deals out the slots, and the status topic carries the rest.
#pragma once

#include "core/cluster/peers.hpp"
#include "core/distributed/storage.hpp"

namespace graft::core {

// Returns when it has read the status topic.
std::unique_ptr<Peers> make_group_peers(Storage& storage, StateStore& store);

}  // namespace graft::core
