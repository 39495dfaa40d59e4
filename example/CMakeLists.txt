# Part of Pleat's build, and also a project of its own: cmake -S example -B build -DCMAKE_PREFIX_PATH=INSTALLED_PLEAT
cmake_minimum_required(VERSION 3.25)
project(pleat_examples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(pleat 0.1 REQUIRED)
  set(PLEAT_GPU ${pleat_GPU} CACHE STRING "Also build the examples for: cuda, hip or none")
  if(NOT PLEAT_GPU STREQUAL "none")
    string(TOUPPER ${PLEAT_GPU} language)
    enable_language(${language})
  endif()
  enable_testing()
endif()

function(add_example name source)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE ${ARGN})
  add_test(NAME Example.${name} COMMAND example_${name})
endfunction()

add_example(descriptors descriptors.cpp pleat::pleat)

set(device_examples nchw chwn fused_epilogue nchw8c transpose pooling softmax gemm norm_convolution
                    two_convolutions)
if(TARGET pleat::runtime)
  list(APPEND device_examples library)
  set(library_needs pleat::runtime)
endif()

if(TARGET pleat::emulator)
  foreach(example IN LISTS device_examples)
    add_example(${example} ${example}.cpp pleat::emulator ${${example}_needs})
    set_tests_properties(Example.${example} PROPERTIES LABELS emulator)
  endforeach()
endif()

# A source file has one language in each directory.
if(NOT PLEAT_GPU STREQUAL "none")
  add_subdirectory(gpu)
endif()
