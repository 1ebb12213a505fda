add_library(graft_sdk INTERFACE)
add_library(Graft::sdk ALIAS graft_sdk)
target_include_directories(graft_sdk INTERFACE sdk)
