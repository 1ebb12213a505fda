# The three kinds of target. Each takes sources, then LINK and what it depends on.

# Parsing these is a third of the time that most files take to compile. 
set(common_headers <fmt/format.h> <fmt/ranges.h> <algorithm> <array> <atomic> <charconv> <chrono> <condition_variable>
  <deque> <filesystem> <functional> <map> <memory> <mutex> <optional> <ranges> <set> <span> <stop_token> <string>
  <thread> <unordered_map> <variant> <vector>)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")

function(graft_precompile name)
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(${name} PRIVATE fmt::fmt)
  target_compile_options(${name} PRIVATE -fpch-preprocess)
  target_precompile_headers(${name} PRIVATE ${common_headers} ${ARGN})
endfunction()

function(graft_reuse target headers)
  target_compile_options(${target} PRIVATE -fpch-preprocess)
  target_precompile_headers(${target} REUSE_FROM ${headers})
endfunction()

graft_precompile(common_headers)

# Headers are included by their path from the project's root.
function(graft_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE GRAFT_PLUGIN_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${name} PUBLIC Graft::sdk fmt::fmt ${arg_LINK})
  graft_reuse(${name} common_headers)
endfunction()

# A bundled plugin library, `<name>.so`, whose target is `<name>_plugin`.
function(graft_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  add_library(${name}_plugin MODULE ${arg_UNPARSED_ARGUMENTS})
  set_target_properties(${name}_plugin PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/graft/plugins)
  target_include_directories(${name}_plugin PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name}_plugin PRIVATE GRAFT_PLUGIN_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${name}_plugin PRIVATE Graft::sdk fmt::fmt ${arg_LINK})
  graft_reuse(${name}_plugin common_headers)
  target_link_options(${name}_plugin PRIVATE LINKER:-z,defs
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/core/sdk/plugin.map)
  set_property(GLOBAL APPEND PROPERTY GRAFT_PLUGIN_FILES $<TARGET_FILE:${name}_plugin>)
endfunction()

# A Catch2 program, `<name>_test`. Tests are not optimised, because they compile for longer than they run.
function(graft_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  add_executable(${name}_test ${arg_UNPARSED_ARGUMENTS})
  target_compile_options(${name}_test PRIVATE -O0 -fPIC)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name}_test PRIVATE GRAFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name}_test PRIVATE Graft::sdk fmt::fmt Catch2::Catch2WithMain ${arg_LINK})
  graft_reuse(${name}_test test_headers)
  add_dependencies(unit_tests ${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test --rng-seed 1)
endfunction()

function(graft_add_each_subdirectory)
  file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
