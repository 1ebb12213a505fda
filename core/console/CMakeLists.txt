# Cytoscape.js is installed when the lock file changes, and from npm's cache if it is there.
set(packages ${PROJECT_BINARY_DIR}/npm)
configure_file(package.json ${packages}/package.json COPYONLY)
configure_file(package-lock.json ${packages}/package-lock.json COPYONLY)
if(${packages}/package-lock.json IS_NEWER_THAN ${packages}/node_modules/.package-lock.json)
  find_program(GRAFT_NPM npm REQUIRED)
  execute_process(COMMAND ${GRAFT_NPM} ci --omit=dev --prefer-offline --ignore-scripts --no-audit --no-fund
    WORKING_DIRECTORY ${packages} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
endif()

graft_library(graft_console libraries.cpp pages.cpp routes.cpp LINK graft_rest)
file(GLOB pages CONFIGURE_DEPENDS web/*.css web/*.html web/*.js web/*.svg ${PROJECT_SOURCE_DIR}/examples/playground/*)
graft_embed(graft_console console_pages ${pages})
graft_embed(graft_console console_libraries ${packages}/node_modules/cytoscape/dist/cytoscape.esm.min.mjs)
