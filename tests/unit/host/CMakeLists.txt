graft_unit_test(host
  config_files_test.cpp positions_test.cpp validation_test.cpp
  simulation/kafka.cpp simulation/plugins.cpp simulation/world.cpp simulation_test.cpp
  LINK graft_pipeline)
