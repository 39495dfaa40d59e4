if(PLEAT_GPU STREQUAL "hip")
  pleat_gpu_sources(../convolution_test.cpp)
  pleat_test(amd_gpu_test SOURCES ../convolution_test.cpp LIBRARIES pleat_gpu LABELS gpu)
endif()
