#include "graft/plugin.hpp"

#include "sources.hpp"

GRAFT_PLUGINS(graft::neo4j::cdc_source(), graft::neo4j::cdc_probe(), graft::neo4j::outbox_probe(),
              graft::neo4j::outbox_source(), graft::neo4j::outbox_inspector())
