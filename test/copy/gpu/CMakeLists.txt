if(PLEAT_GPU STREQUAL "hip" OR (PLEAT_GPU STREQUAL "cuda" AND 90 IN_LIST PLEAT_CUDA_ARCHITECTURES))
  pleat_gpu_sources(../block_test.cpp NEEDS 90a)
  pleat_test(block_gpu_test SOURCES ../block_test.cpp LIBRARIES pleat_gpu LABELS gpu)
endif()
