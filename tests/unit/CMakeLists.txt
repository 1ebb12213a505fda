find_package(Catch2 3 REQUIRED)
find_package(rapidcheck REQUIRED)

add_custom_target(unit_tests)
graft_precompile(test_headers <catch2/catch_test_macros.hpp> <catch2/matchers/catch_matchers_string.hpp>)
target_compile_options(test_headers PRIVATE -O0)
graft_add_each_subdirectory()
