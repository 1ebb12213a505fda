#include "graft/plugin.hpp"
#include "query_source.hpp"

GRAFT_PLUGINS(graft::neo4j::query_source(), graft::neo4j::query_probe())
