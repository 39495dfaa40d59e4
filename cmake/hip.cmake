# HIP through CMake's own support. For Debian's packages, add --toolchain cmake/debian_hip/toolchain.cmake.
set(CMAKE_HIP_STANDARD 20)
set(CMAKE_HIP_EXTENSIONS OFF)
if(NOT DEFINED CMAKE_HIP_ARCHITECTURES)
  set(CMAKE_HIP_ARCHITECTURES gfx906 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1201 CACHE STRING "AMD GPUs")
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
