#include "graft/plugin.hpp"

#include "gremlin/sink.hpp"

GRAFT_PLUGINS(graft::sink<graft::gremlin::Sink>())
