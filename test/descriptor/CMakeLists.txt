pleat_test(descriptor_test SOURCES algebra_test.cpp divisor_test.cpp misuse_test.cpp print_test.cpp nvrtc_test.cpp)
find_package(CUDAToolkit 12.5 QUIET)
if(TARGET CUDA::nvrtc)
  # Not CUDA::nvrtc, which would also link the GPU's driver.
  target_link_libraries(descriptor_test PRIVATE CUDA::toolkit ${CUDA_nvrtc_LIBRARY})
  set_source_files_properties(nvrtc_test.cpp PROPERTIES COMPILE_DEFINITIONS PLEAT_WITH_NVRTC)
endif()

set(PLEAT_FIRST_CHAIN 0 CACHE STRING "The seed of the first random descriptor chain")
set(PLEAT_CHAIN_COUNT 40 CACHE STRING "How many random descriptor chains to compile")
find_package(rapidcheck QUIET)
if(rapidcheck_FOUND)
  pleat_test(descriptor_property_test SOURCES chain_test.cpp model.cpp properties.cpp LIBRARIES rapidcheck)
  set_source_files_properties(chain_test.cpp PROPERTIES COMPILE_OPTIONS -O0
    COMPILE_DEFINITIONS "PLEAT_FIRST_CHAIN=${PLEAT_FIRST_CHAIN};PLEAT_CHAIN_COUNT=${PLEAT_CHAIN_COUNT}")
else()
  pleat_skipped_test(DescriptorProperty "RapidCheck was not found.")
endif()

set(cases_file ${CMAKE_CURRENT_SOURCE_DIR}/compile_failures.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${cases_file})
file(STRINGS ${cases_file} cases REGEX "if defined")
list(TRANSFORM cases REPLACE ".*defined\\(([A-Z_]+)\\).*" "\\1")

find_program(PLEAT_gcc NAMES g++)
find_program(PLEAT_clang NAMES clang++-22 clang++)
foreach(compiler gcc clang)
  if(NOT PLEAT_${compiler})
    pleat_skipped_test(CompileFailure.${compiler} "${compiler} was not found.")
    continue()
  endif()
  foreach(case IN LISTS cases)
    add_test(NAME CompileFailure.${compiler}.${case}
      COMMAND ${CMAKE_COMMAND} -DCOMPILER=${PLEAT_${compiler}} -DINCLUDE=${PROJECT_BINARY_DIR}/include
              -DSOURCE=${cases_file} -DCASE=${case} -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_compile_failure.cmake)
  endforeach()
endforeach()
