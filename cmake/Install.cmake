# What `cmake --install` and CPack lay out. docs/install.md shows the tree.

# The SDK is laid out in the build folder too, so that find_package(Graft) works without an install.
include(CMakePackageConfigHelpers)
set(sdk ${PROJECT_SOURCE_DIR}/core/sdk)
set(package ${PROJECT_BINARY_DIR}/lib/cmake/Graft)
write_basic_package_version_file(${package}/GraftConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
configure_file(${sdk}/plugin.map ${package} COPYONLY)
configure_file(${sdk}/GraftConfig.cmake ${package} COPYONLY)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include ${PROJECT_BINARY_DIR}/share/graft)
file(CREATE_LINK ${sdk}/graft ${PROJECT_BINARY_DIR}/include/graft SYMBOLIC)
file(CREATE_LINK ${sdk}/templates ${PROJECT_BINARY_DIR}/share/graft/templates SYMBOLIC)

install(DIRECTORY ${sdk}/graft DESTINATION include)
install(DIRECTORY ${package} DESTINATION lib/cmake)
install(DIRECTORY ${sdk}/templates schemas DESTINATION share/graft)
install(FILES ${PROJECT_BINARY_DIR}/share/graft/graft-neo4j.jar DESTINATION share/graft)
install(FILES LICENSE README.md CHANGELOG.md DESTINATION share/doc/graft)
install(DIRECTORY docs examples DESTINATION share/doc/graft PATTERN __pycache__ EXCLUDE PATTERN demo EXCLUDE)

# Not install(TARGETS): to make room for a new RUNPATH, it ends the built one with a colon, which means "the current folder".
get_property(plugins GLOBAL PROPERTY GRAFT_PLUGIN_FILES)
find_program(GRAFT_PATCHELF patchelf REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
# Cyrus SASL loads it by name, so no dependency leads to it.
find_library(GRAFT_KERBEROS_MECHANISM gssapiv2 PATH_SUFFIXES sasl2 REQUIRED)
install(CODE "
  set(program \"$<TARGET_FILE:graft>\")
  set(plugins \"${plugins}\")
  set(mechanism \"${GRAFT_KERBEROS_MECHANISM}\")
  set(patchelf \"${GRAFT_PATCHELF}\")
  set(npm_packages \"${PROJECT_BINARY_DIR}/npm/node_modules\")
  set(python \"${Python3_EXECUTABLE}\")
  set(strip \"${CMAKE_STRIP}\")")
install(SCRIPT cmake/InstallBinaries.cmake)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME graft-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
include(CPack)
