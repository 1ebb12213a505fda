# graft_embed(<target> <name> <file>...) builds files into a program. One source of the target includes
# "embedded/<name>.hpp", and finds their bytes in the map `graft::embedded::<name>`, by file name without the folder.
function(graft_embed target name)
  set(entries "")
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file)
    cmake_path(GET file FILENAME key)
    file(READ ${file} digits HEX)
    file(SIZE ${file} size)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${digits}")
    string(APPEND entries "    {\"${key}\", {\"${bytes}\", ${size}}},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/embedded/${name}.hpp @ONLY CONTENT [[
#pragma once

#include <map>
#include <string_view>

namespace graft::embedded {
inline const std::map<std::string_view, std::string_view> @name@{
@entries@};
}
]])
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()
