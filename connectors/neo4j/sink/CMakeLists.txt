graft_plugin(neo4j positions.cpp sink.cpp transaction.cpp LINK graft_neo4j_templates)
