find_package(GTest REQUIRED)
include(GoogleTest)

# More optimisation would cost the build more than it saves the tests.
add_compile_options($<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>)

# pleat_test(NAME SOURCES files... LIBRARIES targets... [LABELS labels...])
function(pleat_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;LABELS")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE pleat::pleat GTest::gtest_main ${arg_LIBRARIES})
  target_compile_definitions(${name} PRIVATE PLEAT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  # gtest_discover_tests would keep only the first of several labels.
  file(CONFIGURE OUTPUT ${name}_labels.cmake @ONLY CONTENT [[
if(@name@_TESTS)
  set_tests_properties(${@name@_TESTS} PROPERTIES LABELS "@arg_LABELS@")
endif()
]])
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}_labels.cmake)
endfunction()

# Stands in for tests that cannot be built here, so that CTest reports them.
function(pleat_skipped_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
endfunction()

# pleat_python_test(NAME FILE [ENVIRONMENT variables...] [LABELS labels...]) runs a file of unittest cases.
find_package(Python3 3.9 COMPONENTS Interpreter)
function(pleat_python_test name file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "ENVIRONMENT;LABELS")
  if(NOT Python3_FOUND)
    pleat_skipped_test(${name} "Python 3 was not found.")
    return()
  endif()
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${file} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${arg_ENVIRONMENT}" LABELS "${arg_LABELS}")
endfunction()

# Each case of this folder's compile_failures.cpp must give one error, in at most so many lines.
find_program(PLEAT_gcc NAMES g++)
find_program(PLEAT_clang NAMES clang++-22 clang++)
function(pleat_compile_failures compiler most_lines)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/compile_failures.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(STRINGS ${source} cases REGEX "if defined")
  list(TRANSFORM cases REPLACE ".*defined\\(([A-Z_]+)\\).*" "\\1")
  foreach(case IN LISTS cases)
    if(PLEAT_${compiler})
      add_test(NAME CompileFailure.${compiler}.${case}
        COMMAND ${CMAKE_COMMAND} -DCOMPILER=${PLEAT_${compiler}} -DINCLUDE=${PROJECT_BINARY_DIR}/include -DSOURCE=${source}
                -DCASE=${case} -DMOST_LINES=${most_lines} -P ${PROJECT_SOURCE_DIR}/test/expect_compile_failure.cmake)
    else()
      pleat_skipped_test(CompileFailure.${compiler}.${case} "${compiler} was not found.")
    endif()
  endforeach()
endfunction()

# A test may pass over a kernel that it cannot find only if a filter may have left it out.
foreach(back_end emulator gpu)
  set(filtered 1)
  if("${back_end}_" MATCHES "${PLEAT_KERNEL_FILTER}")
    set(filtered 0)
  endif()
  string(TOUPPER ${back_end} back_end)
  list(APPEND pleat_filter_definitions PLEAT_${back_end}_FILTERED=${filtered})
endforeach()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
