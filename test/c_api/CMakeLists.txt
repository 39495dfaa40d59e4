if(NOT PLEAT_RUNTIME OR NOT PLEAT_EMULATOR)
  pleat_skipped_test(CApi "It needs the compiled library and the emulator.")
  return()
endif()

enable_language(C)
add_executable(c_api_test c_api_test.c)
set_target_properties(c_api_test PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(c_api_test PRIVATE -Wall -Wextra -Wpedantic $<$<BOOL:${PLEAT_WERROR}>:-Werror>)
target_link_libraries(c_api_test PRIVATE pleat::c_api)
add_test(NAME CApi COMMAND c_api_test)

pleat_python_test(CApi.Exports exports_test.py ENVIRONMENT NM=${CMAKE_NM} PLEAT_LIBRARY=$<TARGET_FILE:pleat_c_api>)
