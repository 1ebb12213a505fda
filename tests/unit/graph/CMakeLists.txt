graft_library(graph_samples outcomes.cpp samples.cpp LINK graft_graph)
graft_unit_test(graph graph_test.cpp planner_laws_test.cpp LINK graph_samples graft_cypher rapidcheck)

# For the end-to-end tests.
add_executable(write_samples write_samples.cpp)
set_target_properties(write_samples PROPERTIES EXCLUDE_FROM_ALL FALSE)
target_compile_definitions(write_samples PRIVATE SINK_LIBRARY="$<TARGET_FILE:neo4j_plugin>")
target_link_libraries(write_samples PRIVATE graph_samples test_support ${CMAKE_DL_LIBS})
