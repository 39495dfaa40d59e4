if(NOT PLEAT_DRIVER)
  pleat_skipped_test(operations_test "These tests need the driver's harness.")
  return()
endif()

pleat_test(operations_test SOURCES kernel_test.cpp refusal_test.cpp
           LIBRARIES convolution_support pleat_tasks LABELS emulator gpu)
target_compile_options(operations_test PRIVATE -O0)
if(PLEAT_EMULATOR)
  target_sources(operations_test PRIVATE host_memory_test.cpp templates_test.cpp)
endif()
