include_guard()

# pleat_embed(FUNCTION files...) defines one of embedded.hpp's functions.
function(pleat_embed function)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded/${function}.cpp)
  set(list ${CMAKE_CURRENT_BINARY_DIR}/embedded/${function}.txt)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/write_source.cmake)
  file(CONFIGURE OUTPUT ${list} CONTENT "${ARGN}")
  set(command ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFUNCTION=${function} -DLIST=${list} -DSOURCE=${source}
              -P ${script})
  add_custom_command(OUTPUT ${source} COMMAND ${command} DEPENDS ${script} ${list} ${ARGN} VERBATIM)
  # Tools that read compile_commands.json may come before any build.
  if(NOT EXISTS ${source})
    execute_process(COMMAND ${command} COMMAND_ERROR_IS_FATAL ANY)
  endif()
  target_sources(pleat_runtime PRIVATE ${source})
endfunction()
