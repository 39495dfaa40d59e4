pleat_test(descriptor_test SOURCES algebra_test.cpp divisor_test.cpp misuse_test.cpp print_test.cpp remap_test.cpp
                                   nvrtc_test.cpp
           LIBRARIES GTest::gmock)
find_package(CUDAToolkit 12.5 QUIET)
if(TARGET CUDA::nvrtc)
  # Not CUDA::nvrtc, which would also link the GPU's driver.
  target_link_libraries(descriptor_test PRIVATE CUDA::toolkit ${CUDA_nvrtc_LIBRARY})
  set_source_files_properties(nvrtc_test.cpp PROPERTIES COMPILE_DEFINITIONS PLEAT_WITH_NVRTC)
endif()

set(PLEAT_FIRST_CHAIN 0 CACHE STRING "The seed of the first random descriptor chain")
set(PLEAT_CHAIN_COUNT 40 CACHE STRING "How many random descriptor chains to compile")
find_package(rapidcheck QUIET)
if(rapidcheck_FOUND)
  pleat_test(descriptor_property_test SOURCES chain_test.cpp model.cpp properties.cpp LIBRARIES rapidcheck)
  set_source_files_properties(chain_test.cpp PROPERTIES COMPILE_OPTIONS -O0
    COMPILE_DEFINITIONS "PLEAT_FIRST_CHAIN=${PLEAT_FIRST_CHAIN};PLEAT_CHAIN_COUNT=${PLEAT_CHAIN_COUNT}")
else()
  pleat_skipped_test(DescriptorProperty "RapidCheck was not found.")
endif()

pleat_compile_failures(gcc 25)
pleat_compile_failures(clang 25)
