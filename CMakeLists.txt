cmake_minimum_required(VERSION 3.29)
project(Graft VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

find_package(Boost 1.85 CONFIG REQUIRED COMPONENTS url)
find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(RapidJSON REQUIRED)
find_package(re2 REQUIRED)
find_package(Threads REQUIRED)

include(cmake/Embed.cmake)
include(cmake/Targets.cmake)

add_subdirectory(common)
add_subdirectory(core)
add_subdirectory(plugins)
add_subdirectory(connectors)

include(cmake/Install.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests/unit EXCLUDE_FROM_ALL)
endif()
