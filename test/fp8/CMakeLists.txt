pleat_test(fp8_format_test SOURCES format_test.cpp LIBRARIES pleat_reference)

if(PLEAT_DRIVER)
  pleat_test(fp8_test SOURCES library_test.cpp refusal_test.cpp LIBRARIES convolution_support pleat_tasks
             LABELS emulator gpu)
  if(PLEAT_EMULATOR)
    target_sources(fp8_test PRIVATE templates_test.cpp)
  endif()
else()
  pleat_skipped_test(fp8_test "These tests need the driver's harness.")
endif()
