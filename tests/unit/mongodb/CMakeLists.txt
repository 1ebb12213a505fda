graft_unit_test(mongodb document_test.cpp source_test.cpp LINK graft_document graft_graph graft_mongodb test_support)
