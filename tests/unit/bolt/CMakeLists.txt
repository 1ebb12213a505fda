graft_unit_test(bolt connection_test.cpp packstream_test.cpp settings_test.cpp LINK graft_bolt graft_support test_support)
