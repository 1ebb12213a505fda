graft_library(graft_neo4j_values named_types.cpp payload_writer.cpp source_order.cpp value_reader.cpp LINK graft_support)
