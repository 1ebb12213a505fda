graft_unit_test(formats converters_test.cpp datagen_test.cpp support_test.cpp
  ${PROJECT_SOURCE_DIR}/plugins/datagen/datagen.cpp ${PROJECT_SOURCE_DIR}/plugins/datagen/quickstarts.cpp
  LINK graft_converters graft_graph graft_values test_support)
