#include "graft/plugin.hpp"

#include "sink_presets.hpp"
#include "source_presets.hpp"

GRAFT_PLUGINS(graft::preset<graft::neo4j::LegacySink>(), graft::preset<graft::neo4j::CurrentSink>(),
              graft::preset<graft::neo4j::CurrentSource>(), graft::preset<graft::neo4j::LegacySource>(),
              graft::preset<graft::neo4j::StreamsSource>())
