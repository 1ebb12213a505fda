graft_library(graft_cypher quoting.cpp statement.cpp LINK graft_graph)
