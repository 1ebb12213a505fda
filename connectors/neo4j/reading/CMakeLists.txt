graft_library(graft_neo4j_reading pages.cpp LINK graft_bolt)
