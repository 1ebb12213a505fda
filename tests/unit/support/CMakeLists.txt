graft_library(test_support fuzzing.cpp harness.cpp LINK graft_config)
