# It takes nvcc over a minute. In a quick build, the examples show that nvcc compiles prepare().
if("gpu_" MATCHES "${PLEAT_KERNEL_FILTER}")
  pleat_test(prepare_cuda_test SOURCES ../prepare_test.cpp LIBRARIES convolution_support pleat_gpu LABELS gpu)
  pleat_gpu_sources(../prepare_test.cpp NEEDS 90a)
else()
  pleat_skipped_test(prepare_cuda_test "PLEAT_KERNEL_FILTER makes this a quick build.")
endif()

# script/bench compiles layer.cpp for it.
add_executable(time_layer time_layer.cpp)
target_link_libraries(time_layer PRIVATE convolution_support ${CMAKE_DL_LIBS})
