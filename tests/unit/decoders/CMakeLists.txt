graft_unit_test(decoders cases_test.cpp decoders_test.cpp schemas_test.cpp sources_test.cpp
  LINK graft_graph graft_neo4j_decoders graft_neo4j_presets graft_neo4j_sources test_support)
