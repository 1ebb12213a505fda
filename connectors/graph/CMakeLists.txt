graft_library(graft_graph memory_graph.cpp validity.cpp values.cpp LINK graft_support)
