graft_library(test_support harness.cpp LINK graft_config)
