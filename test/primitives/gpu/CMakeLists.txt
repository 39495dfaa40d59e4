if(PLEAT_GPU STREQUAL "cuda")
  pleat_gpu_sources(../memory_test.cpp vendor_types_test.cpp)
  pleat_gpu_sources(../warp_test.cpp NEEDS 80)
  pleat_gpu_sources(../ada_test.cpp NEEDS 89)
  pleat_gpu_sources(../tma_test.cpp ../wgmma_test.cpp NEEDS 90a)
  pleat_test(primitives_gpu_test
    SOURCES ../memory_test.cpp ../warp_test.cpp ../ada_test.cpp ../tma_test.cpp ../wgmma_test.cpp vendor_types_test.cpp
    LIBRARIES pleat_gpu
    LABELS gpu)
elseif(PLEAT_GPU STREQUAL "hip")
  pleat_gpu_sources(../memory_test.cpp ../amd_test.cpp)
  pleat_test(primitives_gpu_test SOURCES ../memory_test.cpp ../amd_test.cpp LIBRARIES pleat_gpu LABELS gpu)
endif()
