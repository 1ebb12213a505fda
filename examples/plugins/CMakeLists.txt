# Builds both plugins from Graft's SDK headers alone:
#   cmake -S examples/plugins -B my-plugins -DGRAFT_SDK=core/sdk && cmake --build my-plugins
cmake_minimum_required(VERSION 3.20)
project(GraftExamplePlugins LANGUAGES C CXX)

set(GRAFT_SDK ${PROJECT_SOURCE_DIR}/../../core/sdk CACHE PATH "The folder that holds graft/abi.h")
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 20)

add_library(require_field MODULE require_field.c)
add_library(tags MODULE tags.cpp)

foreach(plugin require_field tags)
  set_target_properties(${plugin} PROPERTIES PREFIX "")
  target_include_directories(${plugin} PRIVATE ${GRAFT_SDK})
  target_link_options(${plugin} PRIVATE LINKER:--version-script=${GRAFT_SDK}/plugin.map)
endforeach()
