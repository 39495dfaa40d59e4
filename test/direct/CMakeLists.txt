if(NOT PLEAT_DRIVER)
  pleat_skipped_test(direct_test "These tests need the driver's harness.")
  return()
endif()

pleat_test(direct_test SOURCES direct_test.cpp LIBRARIES convolution_support LABELS emulator)
if(PLEAT_EMULATOR)
  target_sources(direct_test PRIVATE templates_test.cpp)
endif()
