graft_plugin(neo4j graph_writer.cpp plan_sender.cpp positions.cpp scan.cpp schema.cpp sink.cpp transaction.cpp
  LINK graft_cypher Threads::Threads graft_neo4j_reading graft_templates)
