graft_unit_test(neptune neptune_test.cpp LINK graft_neptune test_support)

# For the end-to-end tests.
add_executable(write_gremlin_sample write_gremlin_sample.cpp)
set_target_properties(write_gremlin_sample PROPERTIES EXCLUDE_FROM_ALL FALSE)
target_compile_options(write_gremlin_sample PRIVATE -O0)
target_link_libraries(write_gremlin_sample PRIVATE graft_neptune test_support)
