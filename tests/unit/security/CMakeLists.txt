# The stores are made by the tool that makes users' stores.
find_program(KEYTOOL keytool HINTS $ENV{JAVA_HOME}/bin REQUIRED)
add_custom_command(OUTPUT stores/trust.p12 DEPENDS make_stores.sh
  COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/make_stores.sh ${KEYTOOL} stores)

graft_unit_test(security http_server_test.cpp key_stores_test.cpp settings_test.cpp stores/trust.p12 LINK graft_rest test_support)
target_compile_definitions(security_test PRIVATE STORES="${CMAKE_CURRENT_BINARY_DIR}/stores/")
