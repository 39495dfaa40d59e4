# Settings for Pleat's own targets. None of them reaches a user's.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  # Most of a host file's time goes to headers that its neighbours read too. A file with options of its own stays apart.
  option(CMAKE_UNITY_BUILD "Compile each target's host files as one" ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
  find_program(PLEAT_CCACHE ccache)
  if(PLEAT_CCACHE)
    foreach(language CXX CUDA HIP)
      set(CMAKE_${language}_COMPILER_LAUNCHER ${PLEAT_CCACHE})
    endforeach()
  endif()
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:CXX,HIP>:-Wall;-Wextra>")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # It warns wrongly of "literal" + std::string.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
endif()
if(PLEAT_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX,HIP>:-Werror> $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
endif()
if(PLEAT_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=address,undefined;-fno-sanitize-recover=all>")
  # The same checks, as calls. Inline ones take a third longer to compile.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=asan-instrumentation-with-call-threshold=0>)
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-plt>)
  # As with g++ 12, frames stay on the stack. Moving them to the heap takes a quarter of an emulated kernel's time.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fsanitize-address-use-after-return=never>)
  add_link_options(-fsanitize=address,undefined)
endif()
