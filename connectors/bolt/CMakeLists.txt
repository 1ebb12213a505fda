graft_library(graft_bolt writer.cpp)
