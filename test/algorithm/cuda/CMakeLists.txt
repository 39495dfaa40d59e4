# Each takes nvcc over a minute. In a quick build, the examples show that nvcc compiles prepare().
if("gpu_" MATCHES "${PLEAT_KERNEL_FILTER}")
  pleat_test(prepare_cuda_test SOURCES ../prepare_test.cpp LIBRARIES convolution_support pleat_gpu LABELS gpu)
  list(TRANSFORM fusion_sources PREPEND ../)
  pleat_test(fusion_cuda_test SOURCES ${fusion_sources} LIBRARIES pleat_gpu GTest::gmock LABELS gpu)
  pleat_gpu_sources(../prepare_test.cpp ${fusion_sources} NEEDS 90a)
else()
  foreach(test prepare_cuda_test fusion_cuda_test)
    pleat_skipped_test(${test} "PLEAT_KERNEL_FILTER makes this a quick build.")
  endforeach()
endif()

# script/bench compiles layer.cpp for it.
add_executable(time_layer time_layer.cpp)
target_link_libraries(time_layer PRIVATE convolution_support ${CMAKE_DL_LIBS})
