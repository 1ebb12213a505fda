graft_library(graft_neo4j_sources outbox.cpp outbox_entry.cpp routes.cpp scanner.cpp
  LINK graft_bolt graft_neo4j_values)
graft_plugin(neo4j_sources plugin.cpp LINK graft_neo4j_sources)
