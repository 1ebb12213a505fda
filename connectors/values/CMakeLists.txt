graft_library(graft_values named_types.cpp value_reader.cpp LINK graft_support)
