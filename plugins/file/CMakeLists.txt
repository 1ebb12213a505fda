graft_library(graft_file place.cpp rotation.cpp sink.cpp source.cpp LINK graft_support)
graft_plugin(file plugin.cpp LINK graft_file)
