#include "graft/inspector.hpp"
#include "gremlin/sink.hpp"
#include "opencypher/sink.hpp"

GRAFT_PLUGINS(graft::sink<graft::gremlin::Sink>(), graft::sink<graft::opencypher::Sink>(),
              graft::sink_inspector<graft::neptune::Inspector<graft::gremlin::Sink>>(),
              graft::sink_inspector<graft::neptune::Inspector<graft::opencypher::Sink>>())
