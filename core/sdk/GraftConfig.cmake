# find_package(Graft) gives the headers as Graft::sdk, and
#   graft_add_plugin(<name> <source>...)   a library, <name>.so, that exports only its entry

if(NOT TARGET Graft::sdk)
  get_filename_component(graft_headers "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
  add_library(Graft::sdk INTERFACE IMPORTED)
  target_include_directories(Graft::sdk INTERFACE "${graft_headers}")
  if(CMAKE_CXX_COMPILER_LOADED)
    target_compile_features(Graft::sdk INTERFACE cxx_std_20)
  endif()
  unset(graft_headers)
endif()

function(graft_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(${name} PRIVATE Graft::sdk)
  if(PROJECT_VERSION)
    target_compile_definitions(${name} PRIVATE GRAFT_PLUGIN_VERSION="${PROJECT_VERSION}")
  endif()
  target_link_options(${name} PRIVATE LINKER:-z,defs
    "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")
endfunction()
