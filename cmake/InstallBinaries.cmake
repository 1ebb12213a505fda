# Runs at install time: the program, the plugins, every library that they need beyond the system's, and their licences.
cmake_policy(VERSION 3.29...4.3)

file(GET_RUNTIME_DEPENDENCIES
  EXECUTABLES ${program}
  MODULES ${plugins} ${mechanism}
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|resolv|rt|util)\\.so"
  POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/"
  RESOLVED_DEPENDENCIES_VAR libraries)

# Gives the installed files in `result`. Libraries keep the name that they are sought by, and no link.
function(install_binaries result folder)
  set(copies "")
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    file(REAL_PATH ${file} real)
    file(INSTALL DESTINATION ${CMAKE_INSTALL_PREFIX}/${folder} TYPE PROGRAM RENAME ${name} MESSAGE_NEVER FILES ${real})
    list(APPEND copies "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${folder}/${name}")
  endforeach()
  if(CMAKE_INSTALL_DO_STRIP AND copies)
    execute_process(COMMAND ${strip} --strip-unneeded ${copies} COMMAND_ERROR_IS_FATAL ANY)
  endif()
  set(${result} ${copies})
  return(PROPAGATE ${result} CMAKE_INSTALL_MANIFEST_FILES)
endfunction()

# The libraries have a folder of their own, so that they shadow nothing in /usr/local. They find each other by $ORIGIN.
install_binaries(copies lib/graft ${libraries})
install_binaries(copies lib/graft/sasl2 ${mechanism})
install_binaries(copies lib/graft/plugins ${plugins})
execute_process(COMMAND ${patchelf} --set-rpath "$ORIGIN/.." ${copies} COMMAND_ERROR_IS_FATAL ANY)
install_binaries(copies bin ${program})
execute_process(COMMAND ${patchelf} --set-rpath "$ORIGIN/../lib/graft" ${copies} COMMAND_ERROR_IS_FATAL ANY)

execute_process(
  COMMAND ${python} ${CMAKE_CURRENT_LIST_DIR}/licences.py
    "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/doc/graft/licences" ${npm_packages} ${libraries}
  COMMAND_ERROR_IS_FATAL ANY)
