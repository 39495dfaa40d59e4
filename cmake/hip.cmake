# HIP through CMake's own support. For Debian's packages, add --toolchain cmake/debian_hip/toolchain.cmake.
set(CMAKE_HIP_STANDARD 20)
set(CMAKE_HIP_EXTENSIONS OFF)
if(NOT DEFINED CMAKE_HIP_ARCHITECTURES)
  # This machine's GPUs. The driver numbers gfx90a as 90010, and a CPU as 0.
  set(pleat_gpus "")
  file(GLOB nodes /sys/class/kfd/kfd/topology/nodes/*/properties)
  foreach(node IN LISTS nodes)
    execute_process(COMMAND cat ${node} OUTPUT_VARIABLE properties ERROR_QUIET)
    if(properties MATCHES "gfx_target_version (9|10|11|12)0([0-9])([0-9][0-9])")
      string(SUBSTRING 0123456789abcdef ${CMAKE_MATCH_3} 1 stepping)
      list(APPEND pleat_gpus gfx${CMAKE_MATCH_1}${CMAKE_MATCH_2}${stepping})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES pleat_gpus)
  if(NOT pleat_gpus)
    set(pleat_gpus gfx906 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1201)
  endif()
  set(CMAKE_HIP_ARCHITECTURES ${pleat_gpus} CACHE STRING "AMD GPUs")
endif()
enable_language(HIP)

# For the host compiler's files, which call only the runtime.
find_path(PLEAT_HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ${CMAKE_HIP_COMPILER_ROCM_ROOT}/include REQUIRED)
find_library(PLEAT_HIP_LIBRARY amdhip64 HINTS ${CMAKE_HIP_COMPILER_ROCM_ROOT}/lib REQUIRED)
target_include_directories(pleat_gpu SYSTEM INTERFACE ${PLEAT_HIP_INCLUDE_DIR})
target_link_libraries(pleat_gpu INTERFACE ${PLEAT_HIP_LIBRARY})
target_compile_definitions(pleat_gpu INTERFACE PLEAT_WITH_HIP __HIP_PLATFORM_AMD__=1)

# NEEDS lists the GPUs that the files' kernels run on, such as "gfx90a,gfx942". On the others they are empty. The
# default is all of them.
function(pleat_gpu_sources)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" NEEDS "")
  set_source_files_properties(${arg_UNPARSED_ARGUMENTS} PROPERTIES LANGUAGE HIP)
  if(arg_NEEDS MATCHES gfx)
    set_property(SOURCE ${arg_UNPARSED_ARGUMENTS} APPEND PROPERTY COMPILE_DEFINITIONS PLEAT_KERNELS_FOR="${arg_NEEDS}")
  endif()
endfunction()
