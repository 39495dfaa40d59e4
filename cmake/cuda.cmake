set(PLEAT_CUDA_ARCHITECTURES 90 CACHE STRING "Compute capabilities that get machine code. Others compile the PTX.")
set(CMAKE_CUDA_ARCHITECTURES OFF)
set(CMAKE_CUDA_STANDARD 20)
enable_language(CUDA)
find_package(CUDAToolkit 12.5 REQUIRED)

target_link_libraries(pleat_gpu INTERFACE CUDA::cudart_static)
target_compile_definitions(pleat_gpu INTERFACE PLEAT_WITH_CUDA)

# NEEDS is the oldest architecture that the files' kernels run on: 75 (the default), 80 or 90a. Its PTX is shipped,
# and the machine code is made from that PTX, so that the front end runs once.
function(pleat_gpu_sources)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" NEEDS "")
  if(NOT arg_NEEDS)
    set(arg_NEEDS 75)
  endif()
  if(arg_NEEDS STREQUAL "90a")
    set(options -gencode=arch=compute_90a,code=sm_90a)
  else()
    set(options -gencode=arch=compute_${arg_NEEDS},code=compute_${arg_NEEDS})
    foreach(architecture IN LISTS PLEAT_CUDA_ARCHITECTURES)
      if(architecture GREATER_EQUAL arg_NEEDS)
        list(APPEND options -gencode=arch=compute_${arg_NEEDS},code=sm_${architecture})
      endif()
    endforeach()
  endif()
  # CMake 3.25.1 does not know that nvcc has C++20.
  set_source_files_properties(${arg_UNPARSED_ARGUMENTS} PROPERTIES LANGUAGE CUDA COMPILE_OPTIONS "-std=c++20;${options}")
endfunction()
