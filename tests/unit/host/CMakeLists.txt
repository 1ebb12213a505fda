graft_unit_test(host
  config_files_test.cpp positions_test.cpp sorter_test.cpp validation_test.cpp worker_test.cpp
  simulation/kafka.cpp simulation/plugins.cpp simulation/world.cpp simulation_test.cpp
  LINK graft_cluster graft_verify)

# Only so that the linter sees them: the end-to-end tests build the examples as a user would.
add_library(example_plugins OBJECT
  ${PROJECT_SOURCE_DIR}/examples/plugins/require_field.c ${PROJECT_SOURCE_DIR}/examples/plugins/tags.cpp)
target_link_libraries(example_plugins PRIVATE Graft::sdk)
