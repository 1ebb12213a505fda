graft_library(graft_neo4j_presets keys.cpp sink_presets.cpp source_presets.cpp strategies.cpp)
graft_plugin(neo4j_presets plugin.cpp LINK graft_neo4j_presets)
