find_program(GRAFT_MAVEN mvn REQUIRED)

set(jar ${PROJECT_BINARY_DIR}/share/graft/graft-neo4j.jar)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(OUTPUT ${jar}
  COMMAND ${CMAKE_COMMAND} -E env MAVEN_OPTS=-XX:TieredStopAtLevel=1
    ${GRAFT_MAVEN} -B -q resources:resources compiler:compile jar:jar shade:shade
    -Dgraft.work=${PROJECT_BINARY_DIR}/neo4j-extension -Dgraft.jar=${jar}
  # The jar is reproducible, so it has a fixed date.
  COMMAND ${CMAKE_COMMAND} -E touch ${jar}
  DEPENDS pom.xml ${sources}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  VERBATIM)
add_custom_target(neo4j_extension ALL DEPENDS ${jar})
