# The GPU back end. It gives:
#   pleat_gpu                  links the vendor's runtime, and defines PLEAT_WITH_CUDA or PLEAT_WITH_HIP
#   pleat_gpu_sources(FILES)   compiles .cpp files of the current directory's targets as CUDA or HIP
add_library(pleat_gpu INTERFACE)

if(PLEAT_GPU STREQUAL "cuda")
  include(${CMAKE_CURRENT_LIST_DIR}/cuda.cmake)
elseif(PLEAT_GPU STREQUAL "hip")
  include(${CMAKE_CURRENT_LIST_DIR}/hip.cmake)
elseif(NOT PLEAT_GPU STREQUAL "none")
  message(FATAL_ERROR "PLEAT_GPU is '${PLEAT_GPU}', but must be cuda, hip or none.")
endif()
