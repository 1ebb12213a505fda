graft_unit_test(file file_test.cpp LINK graft_file test_support)
