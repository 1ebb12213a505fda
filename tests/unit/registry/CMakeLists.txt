graft_unit_test(registry hostile_test.cpp LINK graft_avro graft_json_schema graft_protobuf test_support)

# For the end-to-end tests and the benchmark.
add_executable(recode recode.cpp)
set_target_properties(recode PROPERTIES EXCLUDE_FROM_ALL FALSE)
target_compile_definitions(recode PRIVATE PLUGIN_FOLDER="$<TARGET_FILE_DIR:registry_plugin>")
target_link_libraries(recode PRIVATE graft_support test_support)
graft_reuse(recode common_headers)
target_compile_options(recode PRIVATE -fPIC)
