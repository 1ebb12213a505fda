graft_library(graft_neo4j_values payload_writer.cpp source_order.cpp LINK graft_values)
