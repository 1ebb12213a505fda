#include "graft/plugin.hpp"

#include "sink_presets.hpp"

GRAFT_PLUGINS(graft::preset<graft::neo4j::LegacySink>(), graft::preset<graft::neo4j::CurrentSink>())
