#include "graft/plugin.hpp"

#include "sink.hpp"

GRAFT_PLUGINS(graft::memory::memory_sink())
