#include "graft/inspector.hpp"
#include "gremlin/inspector.hpp"
#include "gremlin/sink.hpp"
#include "opencypher/sink.hpp"

GRAFT_PLUGINS(graft::sink<graft::gremlin::Sink>(), graft::sink<graft::opencypher::Sink>(),
              graft::sink_inspector<graft::gremlin::Inspector>())
