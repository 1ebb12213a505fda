find_package(Catch2 3 REQUIRED)
find_package(rapidcheck REQUIRED)

add_custom_target(unit_tests)
graft_add_each_subdirectory()
