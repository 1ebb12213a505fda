graft_library(graft_neo4j_decoders
  capture_event.cpp change_events.cpp cud.cpp field.cpp pattern.cpp streams_event.cpp
  LINK graft_neo4j_values graft_patterns)
graft_plugin(neo4j_decoders plugin.cpp LINK graft_neo4j_decoders)
