graft_library(chain_runner chain_runner.cpp LINK graft_pipeline graft_converters graft_transforms)
graft_unit_test(transforms transforms_test.cpp LINK chain_runner)

# For the end-to-end tests.
add_executable(run_chains run_chains.cpp)
set_target_properties(run_chains PROPERTIES EXCLUDE_FROM_ALL FALSE)
target_compile_options(run_chains PRIVATE -O0)
target_link_libraries(run_chains PRIVATE chain_runner)
