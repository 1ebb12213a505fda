#include "graft/plugin.hpp"

#include "decoders.hpp"

GRAFT_PLUGINS(graft::neo4j::cud_decoder(), graft::neo4j::pattern_decoder(), graft::neo4j::pattern_probe(),
              graft::neo4j::change_event_decoder())
