if(NOT PLEAT_DRIVER)
  pleat_skipped_test(convolution_test "These tests need the driver's harness.")
  return()
endif()

add_library(convolution_support STATIC support.cpp)
target_link_libraries(convolution_support PUBLIC pleat_harness GTest::gmock PRIVATE pleat_input)
target_compile_definitions(convolution_support PRIVATE PLEAT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" ${pleat_filter_definitions})

pleat_test(convolution_test SOURCES choice_test.cpp flat_kernels_test.cpp fp32_gradient_test.cpp fusing_kernels_test.cpp
                                    moments_test.cpp narrow_kernels_test.cpp non_finite_test.cpp norm_gradient_test.cpp
                                    prologue_test.cpp promise_test.cpp random_test.cpp refusal_test.cpp
                                    resampling_test.cpp
           LIBRARIES convolution_support LABELS emulator)
pleat_test(suite_test SOURCES edge_test.cpp large_test.cpp shipped_test.cpp
           LIBRARIES convolution_support LABELS slow)

if(PLEAT_EMULATOR)
  target_sources(convolution_test PRIVATE emulated_test.cpp far_offsets_test.cpp planted_fault_test.cpp templates_test.cpp)
endif()
if(PLEAT_GPU STREQUAL "cuda")
  add_subdirectory(cuda)
endif()
