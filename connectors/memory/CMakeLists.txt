graft_library(graft_memory sink.cpp LINK graft_graph)
graft_plugin(memory plugin.cpp LINK graft_memory)
