graft_unit_test(fuzz replies_test.cpp texts_test.cpp ${PROJECT_SOURCE_DIR}/core/conformance/well_formed.cpp
  LINK chain_runner graft_debezium graft_document graft_neo4j_decoders graft_neo4j_sources graft_templates
  graft_neptune test_support)
